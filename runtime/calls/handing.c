#include "runtime/calls/handing.h"

#include "base/os.h"
#include "scan/kernel/aio.h"
#include "scan/threads/alternate_stacks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>

/* Of each signal, the values of this many are kept: more than the kernel queues by default on a
 * machine with 64 GB. */
enum { SIGNALS_NOTED = 1 << 18, SMALLEST_PAGE_BYTES = 4096, SET_GS = 0x1001 };

/* What a thread registers with the kernel for its own use is kept here, where it is a root while
 * the thread lives. */
enum { ALTERNATE_STACK, ROBUST_LIST, TID_ADDRESS, RSEQ_AREA, SEGMENT_BASE, KINDS };
static THREAD_LOCAL volatile uintptr_t registered[KINDS];

/* Until here, the address is in a register or in the caller's frame. A vfork child has its parent's
 * thread-local storage, but not its registrations. */
static long keep(int kind, long address, long result)
{
    if (result >= 0 && (!registered[kind] || runtime_is_own_process()))
        registered[kind] = (uintptr_t)address;
    return result;
}

/* Memory near our own frame needs no call. */
bool handing_may_read(const void *start, size_t bytes)
{
    uintptr_t own_page = align_down((uintptr_t)__builtin_frame_address(0), SMALLEST_PAGE_BYTES);
    uintptr_t page = align_down((uintptr_t)start, SMALLEST_PAGE_BYTES);
    if (!page || (uintptr_t)start + bytes < page)
        return false;
    for (; page < (uintptr_t)start + bytes; page += SMALLEST_PAGE_BYTES)
        if (page != own_page &&
            os_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EFAULT)
            return false;
    return true;
}

/* The note comes first: once the kernel has the value, another thread may get the event and
 * replace it. Until the call has succeeded, the old value is safe in this frame. */
long handing_change_epoll(const struct system_call *call, attempt_fn *attempt)
{
    const long *a = call->arguments;
    const struct epoll_event *event = (void *)a[3];
    bool adds = (int)a[1] != EPOLL_CTL_DEL && handing_may_read(event, sizeof *event);
    uint64_t old = handed_swap(HANDED_EPOLL, a[0], a[2], adds ? event->data.u64 : 0);
    long result = attempt(call);
    if (result != 0)
        handed_swap(HANDED_EPOLL, a[0], a[2], old);
    return result;
}

/* Makes the thread the stack's user, or with 0 nobody. Returns who was. */
static int swap_stack_user(uintptr_t start, int tid)
{
    return (int)handed_swap(HANDED_ALTERNATE_STACK, (uint32_t)(start >> 32), (uint32_t)start,
                            tid ? (uint64_t)1 << 32 | tid : 0);
}

long handing_change_stack(const struct system_call *call, attempt_fn *attempt)
{
    const stack_t *stack = (void *)call->arguments[0];
    if (!handing_may_read(stack, sizeof *stack) || !runtime_is_own_process())
        return attempt(call);
    long start = stack->ss_flags & SS_DISABLE ? 0 : (long)stack->ss_sp;
    swap_stack_user(registered[ALTERNATE_STACK], 0);
    int user = start ? swap_stack_user((uintptr_t)start, os_tid()) : 0;
    if (start && alternate_stacks_add(stack->ss_size, user && os_thread_exists(user)))
        WITHOUT_CYCLES(stop_install_handler());
    return keep(ALTERNATE_STACK, start, attempt(call));
}

/* The kernel stops at the first request that it cannot read, and so do we. */
long handing_submit(const struct system_call *call, attempt_fn *attempt)
{
    aio_context_t context = (aio_context_t)call->arguments[0];
    const struct iocb *const *requests = (void *)call->arguments[2];
    long begun = 0;
    for (; begun < call->arguments[1] && handing_may_read(requests + begun, sizeof(void *)) &&
           handing_may_read(requests[begun], sizeof(struct iocb));
         begun++) {
        const struct iocb *request = requests[begun];
        const struct iovec *vector = (void *)request->aio_buf;
        bool has_vector = (request->aio_lio_opcode == IOCB_CMD_PREADV ||
                           request->aio_lio_opcode == IOCB_CMD_PWRITEV) &&
                          request->aio_nbytes <= UIO_MAXIOV &&
                          handing_may_read(vector, request->aio_nbytes * sizeof *vector);
        kernel_aio_begin(context, request, has_vector ? vector : NULL);
    }
    long result = attempt(call);
    for (long i = result < 0 ? 0 : result; i < begun; i++)
        kernel_aio_end(context, (uintptr_t)requests[i], requests[i]->aio_data);
    return result;
}

/* Only files in memory have seals. One that is open for writing can be made writable later. */
void handing_note_mapping(int flags, int fd)
{
    if (!(flags & MAP_SHARED) || flags & MAP_ANONYMOUS || handed_has(HANDED_SHARED_FILE))
        return;
    long mode = os_call(SYS_fcntl, fd, F_GETFL);
    if (mode == -EBADF || (mode >= 0 && (mode & O_ACCMODE) != O_RDWR))
        return;
    if (os_call(SYS_fcntl, fd, F_GET_SEALS) < 0)
        handed_add(HANDED_SHARED_FILE);
}

/* With SIGEV_THREAD, glibc keeps the value in a list of its own. */
void handing_note_timer(uintptr_t timer, const struct sigevent *event)
{
    bool held = event && event->sigev_notify != SIGEV_THREAD && event->sigev_notify != SIGEV_NONE;
    /* glibc 2.32 and older name a timer by the address of a record. */
    handed_swap(HANDED_TIMER, timer >> 32, timer,
                held ? (uintptr_t)event->sigev_value.sival_ptr : 0);
}

/* The note comes last: a stop erases those of signals that are not pending. */
void handing_note_signal(enum handed_kind kind, int signal, union sigval value)
{
    static _Atomic uint32_t serials[64];
    if (signal < 1 || signal > (int)COUNT_OF(serials) || (uintptr_t)value.sival_ptr <= UINT32_MAX)
        return;
    uint32_t serial = atomic_fetch_add(&serials[signal - 1], 1) % SIGNALS_NOTED;
    handed_swap(kind, signal, serial, (uintptr_t)value.sival_ptr);
    hold_in_register(value.sival_ptr);
}

static void keep_word(int fd, const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    if (word > UINT32_MAX)
        handed_swap(HANDED_WRITTEN_WORD, 0, (uint32_t)fd, word);
}

long handing_note_result(const struct system_call *call, long result)
{
    const long *a = call->arguments;
    switch (result < 0 ? -1 : call->number) {
    case SYS_set_robust_list:
        return keep(ROBUST_LIST, a[0], result);
    case SYS_set_tid_address:
        return keep(TID_ADDRESS, a[0], result);
    case SYS_rseq:
        return keep(RSEQ_AREA, a[0], result);
#ifdef SYS_arch_prctl
    case SYS_arch_prctl:
        return (int)a[0] == SET_GS ? keep(SEGMENT_BASE, a[1], result) : result;
#endif
    case SYS_write:
        if (result == sizeof(uint64_t) && a[2] == result)
            keep_word((int)a[0], (const void *)a[1]);
        break;
    case SYS_timer_create:
        handing_note_timer(*(const unsigned *)a[2], (const struct sigevent *)a[1]);
        break;
    case SYS_timer_delete:
        handing_note_timer((unsigned)a[0], NULL);
        break;
    case SYS_rt_sigqueueinfo:
        handing_note_signal(HANDED_PROCESS_SIGNAL, (int)a[1], ((const siginfo_t *)a[2])->si_value);
        break;
    case SYS_rt_tgsigqueueinfo:
        handing_note_signal(HANDED_THREAD_SIGNAL, (int)a[2], ((const siginfo_t *)a[3])->si_value);
        break;
    case SYS_io_setup:
        kernel_aio_add_context(*(const aio_context_t *)a[1]);
        break;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        for (const struct io_event *event = (void *)a[3]; event < (struct io_event *)a[3] + result;
             event++)
            kernel_aio_end((aio_context_t)a[0], event->obj, event->data);
        break;
    default:
        break;
    }
    return result;
}
