#include "runtime/runtime.h"

#include "base/arch.h"
#include "base/arch_calls.h"
#include "base/print.h"
#include "inspect/cpython.h"
#include "runtime/channel.h"
#include "runtime/check.h"
#include "runtime/driver.h"
#include "runtime/fork.h"
#include "runtime/idle.h"
#include "runtime/instance.h"
#include "runtime/pulse.h"
#include "runtime/recorder.h"
#include "runtime/schedule.h"
#include "runtime/shelving.h"
#include "scan/kernel/rings.h"
#include "scan/memory/exclusions.h"

/* glibc exports these, and declares them in no header. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*function)(void *), void *module);

static void each_heap_range(range_fn *visit, void *argument)
{
    heap_each_mapped(&instance.heap, visit, argument);
}

static void on_knock(const siginfo_t *info, const ucontext_t *context)
{
    if (!idle_signalled(info))
        channel_knocked(info, context);
}

static void witness(const struct slot *slot, const char *use)
{
    pulse_evidence(slot, use, 0);
}

void runtime_start(void (*interrupted)(ucontext_t *context))
{
    int saved_errno = errno;
    if (!instance_has_heap())
        return;
    struct heap *heap = &instance.heap;
    struct range reach = {heap->base, heap->base + heap->most_chunks * CHUNK_BYTES};
    process_init(&instance.process, reach, each_heap_range);
    instance.process.may_be_dumpable = instance.options.marking == MARKING_INCREMENTAL;
    exclusions_set_names(instance.options.exclude.start, instance.options.exclude.length);
    if (instance.options.rings == RINGS_TRUST)
        rings_trust();
    instance.process.memory.roots_are_writable = heap->types.malloc_is_manual;
    instance.collector.world = &instance.process.world;
    instance.collector.extra_locks[0] = &inspect_lock;
    instance.audit.witness = witness;
    instance.collector.verify = instance.options.verify;
    instance.collector.audit = instance.options.mode == MODE_AUDIT ? &instance.audit : NULL;
    shelving_start();

    if (instance.options.stats || instance.options.verify || instance.options.log_cycles)
        print_expect_lines();

    arch_calls_start();
    stop_set_hooks(&(struct stop_hooks){.interrupted = interrupted, .knocked = on_knock});
    if (stop_install_handler()) {
        /* A mask survives exec, and only a raw system call could have blocked this one. */
        uint64_t stop_signal = (uint64_t)1 << (STOP_SIGNAL - 1);
        os_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &stop_signal, NULL, sizeof stop_signal);
    }
    fork_register_handlers();
    /* With no module, and before libc registers the destructors, so that this runs after them. */
    __cxa_atexit(runtime_finish, NULL, NULL);
    __cxa_at_quick_exit(runtime_finish, NULL);
    instance.pid = os_pid();
    pacing_restart(0);
    pulse_start();
    check_start();
    cpython_withdraw_switch();
    errno = saved_errno;
}

void runtime_finish(void *unused)
{
    (void)unused;
    static _Atomic int finished_pid;
    check_at_exit();
    bool has_work = instance.options.stats || instance.options.record.length ||
                    instance.collector.audit || driver_is_busy();
    if (!has_work || !runtime_is_own_process() ||
        atomic_exchange(&finished_pid, instance.pid) == instance.pid)
        return;
    /* The last look for uses. */
    instance.audit.is_ending = true;
    if (instance.audit.blocks && !lock_is_held_here())
        schedule_collect();
    if (instance.options.stats)
        shelving_count();
    /* A clone would be left for someone else to reap. */
    runtime_exclude_cycles();
    if (instance.collector.audit && !instance.options.supervised)
        audit_print_verdict(&instance.audit, instance.collector.statistics.cycles);
    if (instance.options.stats)
        statistics_print_line(collector_statistics(&instance.collector));
    runtime_allow_cycles();
    recorder_finish();
}

void runtime_before_closing_stderr(void)
{
    if (instance.options.stats || instance.options.leaks || instance.collector.audit)
        print_keep_standard_error();
}

struct collector *runtime_collector(void)
{
    return instance_has_heap() ? &instance.collector : NULL;
}

const struct options *runtime_options(void)
{
    return &instance.options;
}

bool runtime_job_is_awaited(void)
{
    return instance.process.requester;
}

void runtime_each_stack_pointer(void (*visit)(void *argument, uintptr_t sp), void *argument)
{
    const struct stopped_world *stopped = &instance.process.stopped;
    for (size_t i = 0; i < stopped->threads.count; i++)
        visit(argument, arch_context_sp(stopped->threads.items[i].context));
}

bool runtime_is_own_process(void)
{
    return instance_is_own_process();
}

void runtime_exclude_cycles(void)
{
    if (!driver_exclude())
        return;
    channel_hang_up();
    idle_cancel();
}

void runtime_allow_cycles(void)
{
    driver_allow();
}

void runtime_pages_altered(uintptr_t address)
{
    struct slot slot;
    if (heap_resolve(&instance.heap, address, &slot) && slot.bytes > os_page_bytes())
        span_alter_pages(slot.span);
}

void runtime_guard_installed(uintptr_t address)
{
    if (range_holds(heap_range(&instance.heap), address))
        instance.process.heap_has_guards = true;
}
