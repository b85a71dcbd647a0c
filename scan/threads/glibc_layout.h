/* Where glibc keeps its lists of threads, and how a thread's descriptor is laid out. From 2.34 it
 * publishes that for debuggers. Before, it is found by looking. Everything is checked. */
#pragma once

#include "base/bits.h"

/* Threads on a stack of glibc's; on the program's; and gone, with a stack that awaits the next. */
enum glibc_list { GLIBC_USED, GLIBC_USER, GLIBC_CACHE, GLIBC_LISTS };
enum { GLIBC_MOST_DESCRIPTOR_WORDS = 512 };

struct glibc_layout {
    uintptr_t heads[GLIBC_LISTS]; /* all 0 if this glibc is not understood */
    size_t descriptor_bytes, link_at, tid_at;
    size_t start_routine_at; /* 0 if unknown, and then GLIBC_USED and GLIBC_CACHE may be swapped */
    struct range libpthread; /* where it is a library of its own */
};

/* On the main thread, as the process starts. */
struct glibc_layout glibc_layout_find(void);
