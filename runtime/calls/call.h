/* A call that a stop must not cut short.
 *
 * A wrapper names the system call that its function comes down to, and calls the next definition
 * between call_begin() and call_end(). Only if a stop came does call_end() do more: it makes the
 * system call again, for the time and the bytes that remain. Results are the kernel's, so a
 * failure is a negated errno. */
#pragma once

#include "base/newer.h"
#include "runtime/calls/shape.h"

#include <errno.h>
#include <time.h>

struct call {
    struct system_call made;
    bool from_libc; /* and not by way of syscall(), which is never a cancellation point */
    struct shape shape;
    uint32_t outer_state; /* of the watch that this one interrupts */
    int saved_errno;
    uint64_t began_ns;
    uint64_t outer_added_mask;
    /* What the kernel overwrites even when it is interrupted. */
    union {
        struct timespec time;
        size_t control_bytes;
    } saved;
};

/* Needs `made` and `from_libc`, and fills in the rest. */
void call_begin(struct call *call);
long call_end(struct call *call, long result);

/* Makes one system call on behalf of `call`. -EINTR if a signal of the program has come. */
long call_retry(const struct call *call, const struct system_call *step);

static inline long call_from_libc(long result)
{
    return result == -1 ? -errno : result;
}

static inline long call_to_libc(long result)
{
    enum { LARGEST_ERRNO = 4095 };
    if (LIKELY(result >= 0 || result < -LARGEST_ERRNO))
        return result;
    errno = (int)-result;
    return -1;
}

/* Saturates at more than a century. */
static inline uint64_t call_ns_of(struct timespec time)
{
    return min_size((size_t)time.tv_sec, UINT32_MAX) * SECOND_NS + (uint64_t)time.tv_nsec;
}

static inline struct timespec call_timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

/* SYSTEM_CALL(SYS_name, up to six integers or pointers) */
#define SYSTEM_CALL(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    ((struct system_call){number, \
                          {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)}})

/* Evaluates `attempt`, whose result is in the kernel's form, as the given system call. */
#define CALL_WATCHED(is_libc, attempt, system_call) \
    ({ \
        struct call watched; \
        watched.made = (system_call); \
        watched.from_libc = (is_libc); \
        call_begin(&watched); \
        call_end(&watched, (attempt)); \
    })

/* The same for functions that fail with -1 and errno. */
#define CALL_LIBC(attempt, ...) \
    call_to_libc(CALL_WATCHED(true, call_from_libc(attempt), SYSTEM_CALL(__VA_ARGS__)))
