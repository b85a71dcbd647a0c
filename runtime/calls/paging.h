/* The calls that map, protect, lock or advise pages. On the shelf they would meet a mapped file,
 * where the program expects plain memory. */
#pragma once

#include "runtime/calls/effects.h"

long paging_make(const struct system_call *call, attempt_fn *attempt);
