/* Lisp threads. Each has a machine of its own, and all share the heap, the symbols and the globals.
 * As in C, what one thread changes while another uses it needs the lock. */
#pragma once

#include "demos/lisp/vm.h"

/* Calls a closure on a new thread, and returns the thread's number. */
int64_t threads_spawn(struct vm *vm, value closure);
/* Returns what the thread's closure did, or fails as it did. Each thread is joined once. */
value threads_join(struct vm *vm, int64_t number);
/* The same for all that nobody has joined. */
void threads_join_all(struct vm *vm);
/* Makes all threads fail at their next call, and waits for them. */
void threads_cancel_all(struct vm *vm);

/* Calls the closure in a register, holding the one lock, which a thread may take again. */
value threads_call_locked(struct vm *vm, const value *closure);
