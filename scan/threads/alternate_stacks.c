#include "scan/threads/alternate_stacks.h"

#include "base/arch.h"
#include "base/elf.h"
#include "base/os.h"

/* The least that holds a signal frame and our handler. */
#define SMALLEST_BYTES (8 * KIB)

enum { SOME_REGISTERED = 1, SOME_UNFIT = 2 };
static _Atomic unsigned seen;

bool alternate_stacks_add(size_t bytes, bool is_shared)
{
    unsigned news = SOME_REGISTERED | (bytes < SMALLEST_BYTES || is_shared ? SOME_UNFIT : 0);
    return news & ~atomic_fetch_or(&seen, news);
}

static bool expects_routine_signals(void)
{
    static const int routine[] = {SIGURG, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF};
    for (size_t i = 0; i < COUNT_OF(routine); i++) {
        struct arch_sigaction action = {0};
        os_call(SYS_rt_sigaction, routine[i], NULL, &action, sizeof action.mask);
        if (action.flags & SA_ONSTACK && (uintptr_t)action.handler > (uintptr_t)SIG_IGN)
            return true;
    }
    /* OCaml 5 runs on tiny stacks, and installs no handler until the program asks for one. */
    return _r_debug.r_map && elf_find_symbol(_r_debug.r_map, "caml_init_signal_stack");
}

bool alternate_stacks_are_used(void)
{
    unsigned now = atomic_load(&seen);
    return !now || (!(now & SOME_UNFIT) && expects_routine_signals());
}
