#include "runtime/ahead.h"

#include "collector/heap/huge_pages.h"
#include "collector/heap/purge.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/pacing.h"

static struct heap *const heap = &instance.heap;

/* One try for each region that the heap enters. */
static _Atomic size_t tried_at;
static _Atomic bool is_futile;

static void prepare(void *unused)
{
    (void)unused;
    is_futile = !task_is_self() || os_cpu_count() == 1 || purge_address_space_is_limited();
    if (!is_futile)
        huge_pages_prepare(heap, &driver_in_demand);
}

void ahead_poll(void)
{
    size_t frontier = atomic_load_explicit(&heap->chunks.frontier, memory_order_relaxed);
    if (LIKELY(frontier == atomic_load_explicit(&tried_at, memory_order_relaxed)) ||
        driver_is_busy())
        return;
    tried_at = frontier;
    if (!is_futile && huge_pages_run_short(heap) && instance.options.mode != MODE_OFF &&
        pace_is_roomy(pacing_get()))
        driver_run(&(struct job){.run = prepare});
}
