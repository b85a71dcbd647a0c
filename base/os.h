/* Our own system calls. They bypass libc, so they keep errno, are no cancellation points and miss
 * our wrappers. A failure is a negated errno. All of them pass the gate first. */
#pragma once

#include "base/bits.h"
#include "base/newer.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

#define OS_NO_DEADLINE UINT64_MAX

/* Says whether a call is safe to make. One that it refuses fails with EPERM. */
typedef bool os_gate_fn(long number, const long arguments[6]);
void os_set_gate(os_gate_fn *gate);
bool os_permits(long number, const long arguments[6]);

/* os_call(SYS_name, up to six integers or pointers) */
#define os_call(...) OS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define OS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    os_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long os_call6(long number, long a, long b, long c, long d, long e, long f);

size_t os_page_bytes(void);

static inline struct range os_pages_around(struct range range)
{
    size_t page = os_page_bytes();
    return (struct range){align_down(range.start, page), align_up(range.end, page)};
}

/* Empty if the range holds no whole page. */
static inline struct range os_pages_within(struct range range)
{
    uintptr_t start = align_up(range.start, os_page_bytes());
    return (struct range){start, max_size(start, align_down(range.end, os_page_bytes()))};
}

/* Unlike clock_gettime(), safe in an allocation that comes before every constructor. */
uint64_t os_clock_ns(clockid_t clock);
/* CLOCK_MONOTONIC. */
uint64_t os_now_ns(void);
int os_pid(void);
int os_tid(void);
bool os_thread_exists(int tid);
/* How many CPUs the calling thread may run on. */
unsigned os_cpu_count(void);

/* Sleeps while *word == expected, at most until the deadline, and may return early. */
void os_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t deadline_ns);
void os_wake(const _Atomic uint32_t *word, int count);
void os_sleep(uint64_t duration_ns);

/* Bit N-1 stands for signal N. Returns the mask that was in force. */
uint64_t os_swap_signal_mask(uint64_t mask);

/* Anonymous, writable memory. A seccomp filter may allow only the flags that glibc's malloc uses,
 * so the optional ones are dropped if they are refused. */
long os_map(uintptr_t hint, size_t bytes, int flags, int optional_flags);
/* Private, zeroed memory at exactly this range. -EEXIST where any of it is taken. */
long os_map_at(struct range range);
/* The same in place of whatever is there. */
bool os_map_over(struct range range);
long os_unmap(struct range range);
long os_advise(struct range range, int advice);
/* Whether a load from the address would succeed now. */
bool os_is_readable(uintptr_t address);

/* Read-only and close-on-exec. */
long os_open(const char *path);
void os_close(int fd);
bool os_write_all(int fd, const void *bytes, size_t count);
/* Reads what fits, ends it with a zero byte and returns its length. */
long os_read_file(const char *path, char *buffer, size_t capacity);
