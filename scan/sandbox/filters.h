/* The seccomp filters that we saw the program install, and which threads they bind.
 *
 * Nothing here takes a lock or makes memory, since the filter may forbid both. Where it is unknown
 * whether a filter binds a thread, it is taken to. */
#pragma once

#include "scan/sandbox/bpf.h"

/* What sandbox_filters_begin() changed. */
struct filter_change {
    uint64_t bit; /* the filter's, or 0 if there was no room for it */
    bool all_threads, was_everywhere;
};

/* Call these two around the system call that installs the filter, which must be readable. NULL
 * stands for strict mode. */
struct filter_change sandbox_filters_begin(const struct sock_fprog *filter, bool all_threads);
void sandbox_filters_end(struct filter_change change, bool installed);

/* Whether the filters that bind the calling thread let the call through. */
bool sandbox_filters_allow(long number, const long arguments[6]);

/* The same, for the filters that bind any thread. */
bool sandbox_filters_allow_everywhere(long number, const long arguments[6]);

/* Whether this one would, once installed. */
bool sandbox_filters_would_allow(const struct sock_fprog *filter, long number,
                                 const long arguments[6]);

/* How many times a filter was installed, on all threads together. */
unsigned sandbox_filters_count(void);

/* Whether there was a filter that we had no room to keep. */
bool sandbox_filters_overflowed(void);
