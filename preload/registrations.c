#include "preload/registrations.h"

#include "preload/process.h"
#include "runtime/next.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { ALTERNATE_STACK, ROBUST_LIST, TID_ADDRESS, RSEQ_AREA, SEGMENT_BASE, KINDS };
enum { SET_GS = 0x1001 };

static THREAD_LOCAL volatile uintptr_t registered[KINDS];

/* Until here, the address is in a register or in the caller's frame. A vfork child has its parent's
 * thread-local storage, but not its registrations. */
static void keep(int kind, uintptr_t address)
{
    if (!registered[kind] || runtime_is_own_process())
        registered[kind] = address;
}

static int change_stack(__typeof__(&sigaltstack) call, const stack_t *stack, stack_t *old)
{
    if (!stack)
        return call(stack, old);
    bool enables = !(stack->ss_flags & SS_DISABLE);
    uintptr_t start = enables ? (uintptr_t)stack->ss_sp : 0;
    if (enables && stack->ss_size < STOP_ALTERNATE_STACK_BYTES && stop_shun_alternate_stacks() &&
        runtime_is_own_process())
        WITHOUT_CYCLES(stop_install_handler());
    int result = call(stack, old);
    if (result == 0)
        keep(ALTERNATE_STACK, start);
    return result;
}

EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
    return change_stack(NEXT(sigaltstack), stack, old);
}

static int raw_sigaltstack(const stack_t *stack, stack_t *old)
{
    return (int)NEXT(syscall)(SYS_sigaltstack, stack, old);
}

#ifdef SYS_arch_prctl
EXPORT int arch_prctl(int operation, uintptr_t address);
int arch_prctl(int operation, uintptr_t address)
{
    int result = NEXT(arch_prctl)(operation, address);
    if (result == 0 && operation == SET_GS)
        keep(SEGMENT_BASE, address);
    return result;
}
#endif

static int kind_of(long number)
{
    switch (number) {
    case SYS_sigaltstack:
        return ALTERNATE_STACK;
    case SYS_set_robust_list:
        return ROBUST_LIST;
    case SYS_set_tid_address:
        return TID_ADDRESS;
    case SYS_rseq:
        return RSEQ_AREA;
#ifdef SYS_arch_prctl
    case SYS_arch_prctl:
        return SEGMENT_BASE;
#endif
    default:
        return KINDS;
    }
}

bool registrations_watches(long number)
{
    return kind_of(number) != KINDS;
}

long registrations_make(long number, const long a[6])
{
    int kind = kind_of(number);
    if (kind == ALTERNATE_STACK)
        return change_stack(raw_sigaltstack, (const stack_t *)a[0], (stack_t *)a[1]);
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3]);
    if (result >= 0 && (kind != SEGMENT_BASE || (int)a[0] == SET_GS))
        keep(kind, (uintptr_t)a[kind == SEGMENT_BASE]);
    return result;
}
