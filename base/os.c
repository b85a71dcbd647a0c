#include "base/os.h"

#include "base/arch.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static os_gate_fn *_Atomic current_gate;

void os_set_gate(os_gate_fn *gate)
{
    atomic_store_explicit(&current_gate, gate, memory_order_release);
}

bool os_permits(long number, const long arguments[6])
{
    os_gate_fn *gate = atomic_load_explicit(&current_gate, memory_order_acquire);
    return !gate || gate(number, arguments);
}

long os_call6(long number, long a, long b, long c, long d, long e, long f)
{
    if (!os_permits(number, (const long[]){a, b, c, d, e, f}))
        return -EPERM;
    return arch_syscall(number, a, b, c, d, e, f);
}

size_t os_page_bytes(void)
{
    static _Atomic size_t known;
    size_t bytes = atomic_load_explicit(&known, memory_order_relaxed);
    if (UNLIKELY(!bytes))
        atomic_store_explicit(&known, bytes = getauxval(AT_PAGESZ), memory_order_relaxed);
    return bytes;
}

uint64_t os_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    /* Before glibc 2.31, the function crashes until libc's constructor has set these. */
    if (LIKELY(environ || program_invocation_name[0]))
        clock_gettime(clock, &now);
    else
        os_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t os_now_ns(void)
{
    /* The fine clock may need a system call, or an instruction that strict seccomp turns off. */
    bool fine = os_permits(SYS_clock_gettime, (const long[6]){CLOCK_MONOTONIC});
    return os_clock_ns(fine ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE);
}

int os_pid(void)
{
    return (int)os_call(SYS_getpid);
}

int os_tid(void)
{
    return (int)os_call(SYS_gettid);
}

bool os_thread_exists(int tid)
{
    return os_call(SYS_tgkill, os_pid(), tid, 0) != -ESRCH;
}

unsigned os_cpu_count(void)
{
    uint64_t mask[16] = {0};
    if (os_call(SYS_sched_getaffinity, 0, sizeof mask, mask) == -EINVAL)
        return 8 * sizeof mask;
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        count += (unsigned)__builtin_popcountll(mask[i]);
    return count ? count : 1;
}

void os_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / SECOND_NS), (long)(deadline_ns % SECOND_NS)};
    os_call(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline_ns == OS_NO_DEADLINE ? NULL : &deadline, 0, FUTEX_BITSET_MATCH_ANY);
}

void os_wake(const _Atomic uint32_t *word, int count)
{
    os_call(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

void os_sleep(uint64_t duration_ns)
{
    _Atomic uint32_t never = 0;
    os_wait(&never, 0, os_now_ns() + duration_ns);
}

uint64_t os_swap_signal_mask(uint64_t mask)
{
    uint64_t old = 0;
    os_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

long os_map(uintptr_t hint, size_t bytes, int flags, int optional_flags)
{
    int protection = PROT_READ | PROT_WRITE;
    flags |= MAP_ANONYMOUS;
    long result = os_call(SYS_mmap, hint, bytes, protection, flags | optional_flags, -1, 0);
    return result == -EPERM || result == -EINVAL
               ? os_call(SYS_mmap, hint, bytes, protection, flags, -1, 0)
               : result;
}

long os_map_at(struct range range)
{
    long result = os_map(range.start, range_bytes(range), MAP_PRIVATE, MAP_FIXED_NOREPLACE);
    if (result < 0 || (uintptr_t)result == range.start)
        return result < 0 ? result : 0;
    /* Kernels before 4.17, and emulators, take the address as a hint. */
    os_call(SYS_munmap, result, range_bytes(range));
    return -EEXIST;
}

bool os_map_over(struct range range)
{
    return os_call(SYS_mmap, range.start, range_bytes(range), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == (long)range.start;
}

long os_unmap(struct range range)
{
    return os_call(SYS_munmap, range.start, range_bytes(range));
}

long os_advise(struct range range, int advice)
{
    return os_call(SYS_madvise, range.start, range_bytes(range), advice);
}

bool os_is_readable(uintptr_t address)
{
    /* The kernel copies the set in before it looks at the operation, which does not exist. */
    uintptr_t word = align_down(address, sizeof(uint64_t));
    return word && os_call(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) == -EINVAL;
}

long os_open(const char *path)
{
    return os_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

void os_close(int fd)
{
    os_call(SYS_close, fd);
}

bool os_write_all(int fd, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        long result = os_call(SYS_write, fd, (const char *)bytes + done, count - done);
        if (result <= 0 && result != -EINTR)
            return false;
        done += result > 0 ? (size_t)result : 0;
    }
    return true;
}

long os_read_file(const char *path, char *buffer, size_t capacity)
{
    long fd = os_open(path), result = 0;
    if (fd < 0)
        return fd;
    size_t length = 0;
    while (length + 1 < capacity &&
           (result = os_call(SYS_read, fd, buffer + length, capacity - 1 - length)) > 0)
        length += (size_t)result;
    os_close((int)fd);
    buffer[length] = '\0';
    return result < 0 ? result : (long)length;
}
