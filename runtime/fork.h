/* Carrying the heap and the collector through a fork. */
#pragma once

#include <stdbool.h>

/* Ours must be the first pthread_atfork() handlers, so that everyone else's run outside our locks.
 * Only the first call does anything. */
void fork_register_handlers(void);

/* For the ways to fork that run no such handlers. Safe in a signal handler: where that has
 * interrupted the allocator, the child goes without cycles. The second takes what the first
 * returned. */
bool runtime_before_bare_fork(void);
void runtime_after_bare_fork(bool prepared, bool in_child);

/* glibc exports these, and declares them in no header. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *module);
