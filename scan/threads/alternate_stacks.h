/* Whether the stop signal is taken on the threads' alternate stacks.
 *
 * A runtime with tiny stacks of its own, such as Go's, needs that. But a stack that was set aside
 * for a crash may well be shared, reused or unmapped, since no handler is expected to run there.
 * So once the program has registered one through libc, which Go does not, we use them only if it
 * shows that it expects signals there at any time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Before the program registers one. Returns whether that may change the answer below. */
bool alternate_stacks_add(size_t bytes, bool is_shared);

bool alternate_stacks_are_used(void);
