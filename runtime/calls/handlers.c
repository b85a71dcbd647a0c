#include "runtime/calls/handlers.h"

#include "base/arch.h"
#include "base/os.h"
#include "runtime/calls/watch.h"
#include "runtime/runtime.h"
#include "scan/threads/stop.h"

/* Each is written once. The system call that installs its entry point publishes it. */
static _Atomic uintptr_t handlers[ARCH_SIGNAL_ENTRIES];

static uintptr_t enter(int signal, ucontext_t *context, unsigned entry)
{
    if (context)
        watch_note_signal(signal, context);
    return atomic_load_explicit(&handlers[entry], memory_order_relaxed);
}

static size_t entry_of(sighandler_t handler)
{
    return ((uintptr_t)handler - (uintptr_t)arch_signal_entries) / ARCH_SIGNAL_ENTRY_BYTES;
}

sighandler_t handlers_wrap(sighandler_t handler)
{
    if ((intptr_t)handler <= (intptr_t)SIG_HOLD || entry_of(handler) < ARCH_SIGNAL_ENTRIES)
        return handler;
    atomic_store_explicit(&arch_signal_entered, enter, memory_order_relaxed);
    for (size_t entry = 0; entry < ARCH_SIGNAL_ENTRIES; entry++) {
        uintptr_t found = atomic_load_explicit(&handlers[entry], memory_order_relaxed);
        if (!found)
            atomic_compare_exchange_strong_explicit(&handlers[entry], &found, (uintptr_t)handler,
                                                    memory_order_relaxed, memory_order_relaxed);
        if (!found || found == (uintptr_t)handler)
            return (sighandler_t)(uintptr_t)arch_signal_entries[entry];
    }
    return handler;
}

sighandler_t handlers_unwrap(sighandler_t installed)
{
    size_t entry = entry_of(installed);
    if (entry >= ARCH_SIGNAL_ENTRIES)
        return installed;
    return (sighandler_t)atomic_load_explicit(&handlers[entry], memory_order_relaxed);
}

bool handlers_are_all_wrapped(void)
{
    enum { CANCEL_SIGNAL = 32 };
    for (int signal = 1; signal < NSIG; signal++) {
        struct arch_sigaction action = {0};
        if (os_call(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask) != 0)
            return false;
        sighandler_t handler = (sighandler_t)(void *)action.handler;
        if (signal != CANCEL_SIGNAL && signal != STOP_SIGNAL && handler != SIG_DFL &&
            handler != SIG_IGN && entry_of(handler) >= ARCH_SIGNAL_ENTRIES)
            return false;
    }
    return true;
}

void handlers_installed(unsigned long flags)
{
    if (flags & SA_ONSTACK && runtime_is_own_process())
        stop_install_handler();
}
