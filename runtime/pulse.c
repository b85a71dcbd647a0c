#include "runtime/pulse.h"

#include "base/print.h"
#include "inspect/evidence.h"
#include "inspect/history.h"
#include "inspect/samples.h"
#include "runtime/instance.h"
#include "runtime/recorder.h"

#define LEAST_GROWTH_BYTES MIB
/* The kernel is asked for the resident size after at most one cycle in this time. */
#define RESIDENCE_GAP_NS (100 * MS_NS)

/* The history gets a moment when the heap's footprint reaches this. */
static _Atomic size_t noted_at_bytes;

static void note_memory(const struct residence *residence)
{
    size_t bytes = heap_footprint_bytes(&instance.heap);
    atomic_store_explicit(&noted_at_bytes, bytes + bytes / 16 + LEAST_GROWTH_BYTES,
                          memory_order_relaxed);
    history_note_memory(&instance.subject, residence);
}

void pulse_start(void)
{
    history_start(&instance.subject);
    recorder_start();
}

void pulse_after_fork_in_child(void)
{
    history_start(&instance.subject);
    evidence_forget();
    instance.audit.freed = instance.audit.written = instance.audit.read = 0;
    recorder_after_fork_in_child();
}

void pulse_poll(void)
{
    if (heap_footprint_bytes(&instance.heap) >=
            atomic_load_explicit(&noted_at_bytes, memory_order_relaxed) &&
        instance.pid)
        note_memory(NULL);
    recorder_poll(heap_used_bytes(&instance.heap));
}

static void log_cycle(const struct cycle_result *result, uint64_t duration_ns)
{
    const struct statistics *statistics = collector_statistics(&instance.collector);
    if (result->failure)
        print_event("cycle skipped: %s", result->failure);
    else
        print_event("cycle %lu: marking=%s reclaimed_bytes=%zu reclaimed_blocks=%zu live_bytes=%lu "
                    "heap_bytes=%lu duration_us=%lu longest_stop_us=%lu",
                    (uint64_t)statistics->cycles,
                    result->scouted ? "scout" : options_marking_name(result->marking),
                    result->swept.bytes, result->swept.blocks, (uint64_t)statistics->live_bytes,
                    (uint64_t)statistics->heap_bytes, duration_ns / US_NS,
                    result->longest_stop_ns / US_NS);
}

void pulse_after_cycle(const struct cycle_result *result, uint64_t began_ns)
{
    static uint64_t noted_ns;
    uint64_t now_ns = os_now_ns();
    history_note_cycle(result->failure);
    /* One that only made room on the shelf has no method, and is not counted. */
    if (instance.options.log_cycles && (result->marking || result->failure))
        log_cycle(result, now_ns - began_ns);
    if (now_ns > noted_ns + RESIDENCE_GAP_NS && task_has_own_descriptors()) {
        struct residence residence = residence_read();
        note_memory(&residence);
        noted_ns = now_ns;
    }
    recorder_after_cycle();
}

void pulse_evidence(const struct slot *slot, const char *use, uint32_t use_site)
{
    bool locks = !lock_is_held_here();
    if (locks)
        lock_acquire(&inspect_lock);
    site_id allocation_site = locks || instance.collector.stopped ? samples_get(slot).site : 0;
    if (locks)
        lock_release(&inspect_lock);
    if (evidence_add((struct evidence){use, allocation_site, use_site, slot->bytes, 1}))
        recorder_update_now();
}
