#include "scan/sandbox/filters.h"

#include "base/arch.h"
#include "base/os.h"
#include "base/task.h"

#include <linux/audit.h>
#include <sched.h>
#include <string.h>

#if defined(__x86_64__)
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

/* The kernel lets one thread have this many steps in all its filters. */
enum { MAX_FILTERS = 64, MAX_STEPS = 32768 };

/* Complete before its bit is set in `kept`, and unchanged after that, but for the holder. */
struct kept_filter {
    const struct sock_filter *program;
    size_t length;
    _Atomic uint64_t sole_holder; /* pid and tid of its one installer, or UINT64_MAX for many */
};

static struct sock_filter steps[MAX_STEPS];
static struct kept_filter filters[MAX_FILTERS];
static _Atomic size_t steps_used, filters_used;
static _Atomic unsigned install_count;
static _Atomic bool overflowed;

/* Sets of filters, with a bit for each. */
static _Atomic uint64_t kept;
static _Atomic uint64_t in_force;   /* on some thread */
static _Atomic uint64_t everywhere; /* on every thread */
static _Atomic uint64_t heritable;  /* a thread that it binds can start others */

/* A thread that is older than a filter is bound by it only if it installs it, or if all are. */
static THREAD_LOCAL bool met;
static THREAD_LOCAL uint64_t may_bind;

#define PASS_IF(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##number, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
static const struct sock_filter strict_mode[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    PASS_IF(read),
    PASS_IF(write),
    PASS_IF(exit),
    PASS_IF(rt_sigreturn),
    BPF_STMT(BPF_RET, SECCOMP_RET_KILL_THREAD),
};

/* A tracer or a supervisor would see a call of ours, so those verdicts count as refusals too. */
static bool program_allows(const struct sock_filter *program, size_t length, long number,
                           const long arguments[6])
{
    struct seccomp_data call = {(int)number, OWN_AUDIT_ARCH, (uintptr_t)arch_syscall, {0}};
    memcpy(call.args, arguments, sizeof call.args);
    uint32_t action = bpf_run(program, length, &call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool sandbox_filters_would_allow(const struct sock_fprog *filter, long number,
                                 const long arguments[6])
{
    return filter ? program_allows(filter->filter, filter->len, number, arguments)
                  : program_allows(strict_mode, COUNT_OF(strict_mode), number, arguments);
}

static bool set_allows(uint64_t set, long number, const long arguments[6])
{
    for (; set; set &= set - 1) {
        const struct kept_filter *filter = &filters[__builtin_ctzll(set)];
        if (!program_allows(filter->program, filter->length, number, arguments))
            return false;
    }
    return true;
}

static void meet_thread(void)
{
    if (!met)
        may_bind = atomic_load(&in_force) & atomic_load(&heritable);
    met = true;
}

bool sandbox_filters_allow(long number, const long arguments[6])
{
    meet_thread();
    if (LIKELY(!atomic_load(&in_force) && !atomic_load(&everywhere)))
        return true;
    /* A task's variables may be those of an earlier one. */
    uint64_t own = task_is_self() ? atomic_load(&in_force) & atomic_load(&heritable) : may_bind;
    return set_allows(own | atomic_load(&everywhere), number, arguments);
}

static uint64_t identify_caller(void)
{
    int pid = os_pid(), tid = os_tid();
    return pid > 0 && tid > 0 ? (uint64_t)pid << 32 | (uint32_t)tid : UINT64_MAX;
}

/* A filter that no other thread can have got ends with the thread that installed it. */
static bool has_lapsed(unsigned index)
{
    uint64_t holder = atomic_load(&filters[index].sole_holder);
    return !((atomic_load(&heritable) | atomic_load(&everywhere)) >> index & 1) &&
           holder != UINT64_MAX && holder >> 32 == (uint64_t)os_pid() &&
           !os_thread_exists((int)(uint32_t)holder);
}

bool sandbox_filters_allow_everywhere(long number, const long arguments[6])
{
    for (uint64_t set = atomic_load(&in_force); set; set &= set - 1)
        if (!set_allows(set & -set, number, arguments) && !has_lapsed(__builtin_ctzll(set)))
            return false;
    return true;
}

static bool lets_threads_start(const struct sock_fprog *filter)
{
    long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    return sandbox_filters_would_allow(filter, SYS_clone, (const long[6]){flags}) ||
           sandbox_filters_would_allow(filter, SYS_clone3, (const long[6]){0});
}

/* Many threads may each install the same filter, which is kept once. */
static uint64_t keep(const struct sock_filter *program, size_t length)
{
    for (uint64_t set = atomic_load(&kept); set; set &= set - 1) {
        struct kept_filter *old = &filters[__builtin_ctzll(set)];
        if (old->length == length && memcmp(old->program, program, length * sizeof *program) == 0) {
            atomic_store(&old->sole_holder, UINT64_MAX);
            return set & -set;
        }
    }
    size_t index = atomic_fetch_add(&filters_used, 1), at = atomic_fetch_add(&steps_used, length);
    if (index >= MAX_FILTERS || at + length > MAX_STEPS)
        return 0;
    filters[index].program = memcpy(steps + at, program, length * sizeof *program);
    filters[index].length = length;
    atomic_store(&filters[index].sole_holder, identify_caller());
    atomic_fetch_or(&kept, (uint64_t)1 << index);
    return (uint64_t)1 << index;
}

struct filter_change sandbox_filters_begin(const struct sock_fprog *filter, bool all_threads)
{
    meet_thread();
    struct filter_change change = {.all_threads = all_threads};
    change.bit =
        filter ? keep(filter->filter, filter->len) : keep(strict_mode, COUNT_OF(strict_mode));
    if (lets_threads_start(filter))
        atomic_fetch_or(&heritable, change.bit);
    /* Other threads are bound before the call returns, so they must heed the filter already. */
    if (all_threads)
        change.was_everywhere = atomic_fetch_or(&everywhere, change.bit) & change.bit;
    return change;
}

void sandbox_filters_end(struct filter_change change, bool installed)
{
    if (!installed) {
        if (change.all_threads && !change.was_everywhere)
            atomic_fetch_and(&everywhere, ~change.bit);
        return;
    }
    may_bind |= change.bit;
    /* The other threads get this one's earlier filters as well. */
    if (change.all_threads)
        atomic_fetch_or(&everywhere, may_bind);
    atomic_fetch_or(&in_force, change.bit);
    atomic_fetch_add(&install_count, 1);
    if (!change.bit)
        atomic_store(&overflowed, true);
}

unsigned sandbox_filters_count(void)
{
    return atomic_load(&install_count);
}

bool sandbox_filters_overflowed(void)
{
    return atomic_load(&overflowed);
}
