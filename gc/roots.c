#include "gc/roots.h"

#include "base/arch.h"
#include "runtime/runtime.h"
#include "scan/memory/exclusions.h"

/* A program's own function calls the one that it replaces. The threads' stacks need no pushing. */
static void push_nothing(void)
{
}

EXPORT void (*GC_push_other_roots)(void) = push_nothing;
EXPORT void *GC_least_plausible_heap_addr, *GC_greatest_plausible_heap_addr;

struct tracegc_marker *roots_marker;

/* Memory from malloc() is not scanned, but a thread may be running on it. */
static void push_stack_in_heap(void *marker, uintptr_t sp)
{
    struct slot slot;
    if (heap_resolve(gc_started->heap, sp, &slot))
        marker_visit_range(marker, (struct range){max_size(slot.start, sp - ARCH_RED_ZONE_BYTES),
                                                  slot.start + slot.bytes});
}

static void push_roots(struct tracegc_marker *marker)
{
    runtime_each_stack_pointer(push_stack_in_heap, marker);
    roots_marker = marker;
    if (GC_push_other_roots)
        GC_push_other_roots();
    roots_marker = NULL;
}

void roots_start(struct collector *collector)
{
    const struct heap *heap = collector->heap;
    collector->trace_roots = push_roots;
    /* The program may keep copies, which must not point into a block. */
    GC_least_plausible_heap_addr = (void *)heap->base;
    GC_greatest_plausible_heap_addr = (void *)(heap->base + heap->most_chunks * CHUNK_BYTES);
}

EXPORT void GC_set_push_other_roots(void (*push)(void))
{
    GC_push_other_roots = push;
}

EXPORT void (*GC_get_push_other_roots(void))(void)
{
    return GC_push_other_roots;
}

EXPORT void GC_push_all(void *start, void *end)
{
    if (roots_marker && start < end)
        marker_visit_range(roots_marker, (struct range){(uintptr_t)start, (uintptr_t)end});
}
ALSO(GC_push_conditional, GC_push_all);

/* The range may be in the caller's frame, or be about to change. */
EXPORT void GC_push_all_eager(void *start, void *end)
{
    const uintptr_t *word = (uintptr_t *)align_up((uintptr_t)start, sizeof *word);
    for (; roots_marker && (void *)(word + 1) <= end; word++)
        marker_visit(roots_marker, *word);
}

/* It also keeps what the block points to. */
EXPORT void GC_set_mark_bit(const void *block)
{
    if (roots_marker)
        marker_visit(roots_marker, (uintptr_t)block);
}

static void remove_within(struct collector *collector, struct range range)
{
    __auto_type roots = &collector->added_roots;
    lock_acquire(&collector->roots_lock);
    for (size_t i = roots->count; i-- > 0;)
        if (roots->items[i].start >= range.start && roots->items[i].end <= range.end)
            roots->items[i] = roots->items[--roots->count];
    lock_release(&collector->roots_lock);
}

EXPORT void GC_add_roots(void *start, void *end)
{
    if (start < end &&
        !collector_add_roots(gc_collector(), (struct range){(uintptr_t)start, (uintptr_t)end}))
        check_fail("GC_add_roots: no memory is left");
}

EXPORT void GC_remove_roots(void *start, void *end)
{
    remove_within(gc_collector(), (struct range){(uintptr_t)start, (uintptr_t)end});
}

EXPORT void GC_clear_roots(void)
{
    remove_within(gc_collector(), (struct range){0, UINTPTR_MAX});
}

/* Where there is no room for another exclusion, the range stays a root. */
EXPORT void GC_exclude_static_roots(void *start, void *end)
{
    if (start >= end)
        return;
    runtime_exclude_cycles();
    exclusions_add((struct range){(uintptr_t)start, (uintptr_t)end});
    runtime_allow_cycles();
}
