/* Pointers that a copy has cut in two.
 *
 * A thread that is stopped in an overlapping move or a bytewise swap may have one half of a pointer
 * here, and the other there or in a register. Its next few stores bring them together. So those are
 * made on paper, and each word that they touch is a root. */
#pragma once

#include "base/world.h"

#include <ucontext.h>

/* In a stop, for a context that a signal interrupted. It loads only from where `is_plain`. */
void torn_each(const ucontext_t *context, bool (*is_plain)(void *argument, uintptr_t address),
               range_fn *visit, void *argument);
