#include "runtime/calls/effects.h"

#include "base/os.h"
#include "inspect/check_events.h"
#include "runtime/calls/handing.h"
#include "runtime/calls/handlers.h"
#include "runtime/calls/mask.h"
#include "runtime/calls/paging.h"
#include "runtime/confined.h"
#include "runtime/recorder.h"
#include "runtime/schedule.h"
#include "scan/kernel/messages.h"
#include "scan/kernel/peeking.h"
#include "scan/memory/pools.h"
#include "scan/sandbox/filters.h"
#include "scan/sandbox/sandbox.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/wait.h>

static long make_watched(const struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    return call_to_libc(CALL_WATCHED(from_libc, call_from_libc(attempt(call)), *call));
}

/* The copies that a call is given in place of its signal set. */
struct cleaned_mask {
    sigset_t set;
    struct mask_reference reference;
};

static struct system_call *clean_mask(struct system_call *call, unsigned position,
                                      struct cleaned_mask *copy)
{
    long *mask = &call->arguments[position - 1];
    if (*mask && shape_of(call).mask_is_reference) {
        copy->reference = *(const struct mask_reference *)*mask;
        copy->reference.set = mask_clean(copy->reference.set, &copy->set);
        *mask = (long)&copy->reference;
    } else {
        *mask = (long)mask_clean((const sigset_t *)*mask, &copy->set);
    }
    return call;
}

static long install_action(struct system_call *call, attempt_fn *attempt)
{
    struct arch_sigaction ours = {0}, *old = (void *)call->arguments[2];
    if (call->arguments[1]) {
        ours = *(const struct arch_sigaction *)call->arguments[1];
        ours.handler = (void *)handlers_wrap((void *)ours.handler);
        ours.mask &= ~MASK_STOP_BIT;
        call->arguments[1] = (long)&ours;
    }
    long result = attempt(call);
    if (result == 0)
        handlers_installed(ours.flags);
    if (result == 0 && old)
        /* The kernel has filled it in. NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage) */
        old->handler = (void *)handlers_unwrap((void *)old->handler);
    return result;
}

/* Whatever the program puts in the stop signal's place must be gone before the next stop. */
static long replace_stop_handler(const struct system_call *call, attempt_fn *attempt)
{
    long result = attempt(call);
    if (runtime_is_own_process())
        stop_install_handler();
    return result;
}

/* A knock that came during the exec would find no handler after it, and kill the new program. */
static long execute(const struct system_call *call, attempt_fn *attempt)
{
    check_note_exec((const char *)call->arguments[call->number == SYS_execveat]);
    struct arch_sigaction ignore = {.handler = (void *)SIG_IGN}, saved = ignore;
    runtime_exclude_cycles();
    if (runtime_is_own_process())
        os_call(SYS_rt_sigaction, STOP_SIGNAL, &ignore, &saved, sizeof ignore.mask);
    recorder_note_exec(false);
    long result = attempt(call);
    recorder_note_exec(true);
    if (saved.handler != ignore.handler)
        os_call(SYS_rt_sigaction, STOP_SIGNAL, &saved, NULL, sizeof saved.mask);
    runtime_allow_cycles();
    check_note_exec_failed();
    return result;
}

/* Both calls have the program in the same place. Strict mode has none. */
static long install_filter(const struct system_call *call, attempt_fn *attempt, bool is_strict,
                           unsigned flags)
{
    const struct sock_fprog *filter = is_strict ? NULL : (void *)call->arguments[2];
    if (!is_strict &&
        !(handing_may_read(filter, sizeof *filter) && filter->len && filter->len <= BPF_MAXINSNS &&
          handing_may_read(filter->filter, filter->len * sizeof *filter->filter)))
        return attempt(call);
    recorder_before_losing_rights();
    confined_prepare(filter);
    runtime_exclude_cycles();
    sandbox_prepare_for_filter();
    struct filter_change change = sandbox_filters_begin(filter, flags & SECCOMP_FILTER_FLAG_TSYNC);
    long result = attempt(call);
    /* A positive result is a listener, or else the thread that could not be synchronised. */
    sandbox_filters_end(change, result == 0 || (result > 0 && flags & NEWER_SECCOMP_NEW_LISTENER));
    runtime_allow_cycles();
    return result;
}

/* Before a thread unshares these CLONE_ flags, or starts another without them. */
static void before_unshare(uint64_t flags)
{
    if (!(flags & (CLONE_FILES | CLONE_NEWPID)) || !runtime_is_own_process())
        return;
    if (flags & CLONE_FILES)
        handed_add(HANDED_SPLIT_DESCRIPTORS);
    /* Later, the child that probes a filter would be the namespace's first process, and end it. */
    if (flags & CLONE_NEWPID)
        WITHOUT_CYCLES(sandbox_prepare_for_filter());
}

enum clone_kind effects_before_clone(uint64_t flags)
{
    if (flags & CLONE_THREAD)
        before_unshare(~flags & CLONE_FILES);
    if ((flags & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM)
        return CLONE_IS_SHARER;
    /* With thread-local storage of its own choosing, the child cannot call libc or us anyway. */
    return flags & (CLONE_VM | CLONE_SETTLS) ? CLONE_IS_OTHER : CLONE_IS_FORK;
}

static void before_mapping_shared(size_t bytes)
{
    if (pools_before_mapping(bytes))
        pacing_expect_scan(bytes);
}

static void before_attaching(int segment)
{
    struct shmid_ds state = {0};
    os_call(SYS_shmctl, segment, IPC_STAT, &state);
    before_mapping_shared(state.shm_segsz);
}

/* glibc maps each big block by itself, so a program may free one with a guard page still in it, a
 * file mapped over it, or still hidden from fork. Such a block gets fresh pages when it is freed.
 */
static void before_altering_pages(const struct system_call *call)
{
    enum { GUARD_INSTALL = 102 /* Linux 6.13 */ };
    const long *a = call->arguments;
    bool alters = true;
    if (call->number == SYS_mmap) {
        handing_note_mapping((int)a[3], (int)a[4]);
        if (a[3] & MAP_SHARED && (a[2] & PROT_WRITE || a[3] & MAP_ANONYMOUS))
            before_mapping_shared((size_t)a[1]);
        alters = a[3] & MAP_FIXED;
    } else if (call->number == SYS_madvise) {
        int advice = (int)a[2];
        pools_disturb((struct range){(uintptr_t)a[0], (uintptr_t)a[0] + (size_t)a[1]});
        if (advice == GUARD_INSTALL)
            runtime_guard_installed((uintptr_t)a[0]);
        alters = advice == GUARD_INSTALL || advice == MADV_DONTFORK || advice == MADV_WIPEONFORK ||
                 advice == MADV_DONTDUMP;
    }
    if (alters)
        runtime_pages_altered((uintptr_t)a[0]);
}

static long peek(const struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    __attribute__((cleanup(peeking_leave), unused)) int entered =
        peeking_enter((int)call->arguments[0]);
    return make_watched(call, attempt, from_libc);
}

long effects_make(struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    const long *a = call->arguments;
    struct cleaned_mask copy;
    switch (call->number) {
    case SYS_rt_sigprocmask:
        /* With any other operation, it is a common way to ask whether an address is readable. */
        if ((int)a[0] != SIG_BLOCK && (int)a[0] != SIG_SETMASK)
            return attempt(call);
        __attribute__((fallthrough));
#ifdef SYS_signalfd
    case SYS_signalfd:
#endif
    case SYS_signalfd4:
        return attempt(clean_mask(call, 2, &copy));
    case SYS_rt_sigaction:
        if ((int)a[0] == STOP_SIGNAL && a[1])
            return WITHOUT_CYCLES(replace_stop_handler(call, attempt));
        return install_action(call, attempt);
    case SYS_execve:
    case SYS_execveat:
        return execute(call, attempt);
    case SYS_wait4:
    case SYS_waitid:
        /* It may last for ever, so cycles cannot be kept out of it. They do without the clone. */
        if ((unsigned)a[call->number == SYS_wait4 ? 2 : 3] & (__WALL | __WCLONE))
            schedule_forbid_clones();
        return attempt(call);
    case SYS_seccomp:
        if ((unsigned)a[0] == SECCOMP_SET_MODE_FILTER)
            return install_filter(call, attempt, false, (unsigned)a[1]);
        return (unsigned)a[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)a[1] && !a[2]
                   ? install_filter(call, attempt, true, 0)
                   : attempt(call);
    case SYS_prctl:
        if ((int)a[0] == PR_SET_DUMPABLE && !a[1])
            handed_add(HANDED_UNDUMPABLE);
        /* A cycle may change that flag for a moment. */
        if (((int)a[0] == PR_SET_DUMPABLE || (int)a[0] == PR_GET_DUMPABLE) &&
            handed_has(HANDED_NEW_IDENTITY))
            return WITHOUT_CYCLES(attempt(call));
        if ((int)a[0] != PR_SET_SECCOMP ||
            (a[1] != SECCOMP_MODE_STRICT && a[1] != SECCOMP_MODE_FILTER))
            return attempt(call);
        return install_filter(call, attempt, a[1] == SECCOMP_MODE_STRICT, 0);
    case SYS_close_range:
        before_unshare(a[2] & NEWER_CLOSE_RANGE_UNSHARE ? CLONE_FILES : 0);
        return attempt(call);
    /* These change what the process may do or see. A task of ours would keep the old rights, since
     * glibc does not know of it, and its being there makes unshare and setns fail. */
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setfsuid:
    case SYS_setfsgid:
        handed_add(HANDED_NEW_IDENTITY);
        __attribute__((fallthrough));
    case SYS_unshare:
        before_unshare(call->number == SYS_unshare ? (uint64_t)a[0] : 0);
        __attribute__((fallthrough));
    case SYS_setgroups:
    case SYS_capset:
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_setns:
    case SYS_landlock_restrict_self:
        recorder_before_losing_rights();
        return WITHOUT_CYCLES(attempt(call));
    case SYS_epoll_ctl:
        return handing_change_epoll(call, attempt);
    case SYS_io_submit:
        return handing_submit(call, attempt);
    case SYS_sigaltstack:
        return handing_change_stack(call, attempt);
#ifdef SYS_arch_prctl
    case SYS_arch_prctl: /* which may move the thread-local storage that a watch is in */
        return handing_note_result(call, attempt(call));
#endif
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_madvise:
        before_altering_pages(call);
        __attribute__((fallthrough));
    case SYS_mlock:
    case SYS_mlock2:
    case SYS_mlockall:
        return paging_make(call, attempt);
    case SYS_shmat:
        before_attaching((int)a[0]);
        return attempt(call);
    case SYS_userfaultfd:
        /* Ends a cycle that is under way, and that trusts plain loads. */
        WITHOUT_CYCLES(handed_add(HANDED_USERFAULTFD));
        return attempt(call);
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
        return a[shape_of(call).flags - 1] & MSG_PEEK ? peek(call, attempt, from_libc)
                                                      : make_watched(call, attempt, from_libc);
    case SYS_msgsnd:
        kernel_messages_add_queue((int)a[0]);
        __attribute__((fallthrough));
    default:
        if (shape_of(call).mask)
            clean_mask(call, shape_of(call).mask, &copy);
        return handing_note_result(call, make_watched(call, attempt, from_libc));
    }
}
