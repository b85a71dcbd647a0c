/* Which threads the process has, and what keeps one from answering a signal. */
#pragma once

#include "base/array.h"

typedef ARRAY_OF(uintptr_t) tid_list;

/* Whether /proc is mounted, and numbers threads as we do. */
bool thread_list_has_proc(void);

/* Replaces the contents. Without /proc, or under an emulator, it has only the threads that glibc
 * started. False if the list may be incomplete, as when threads come and go meanwhile. */
bool thread_list_load(tid_list *tids, bool from_proc);

enum thread_state {
    THREAD_BUSY,   /* it should answer once it gets to run */
    THREAD_GONE,   /* or it is the kernel's, and never runs the program's code */
    THREAD_DEAF,   /* it sleeps with the signal blocked */
    THREAD_MASKED, /* it has the signal blocked, but may be about to unblock it */
};

enum thread_state thread_state_of(int tid, int signal, bool from_proc);

/* The same from the zero-ended text of a status file. */
enum thread_state thread_state_parse(const char *status, int signal);
