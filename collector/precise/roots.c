#include "collector/precise/roots.h"

#include "collector/precise/heap.h"

struct global {
    struct table_link link; /* keyed by the first slot's address */
    size_t count;
};

void precise_remembered_init(struct remembered *remembered)
{
    remembered->slots = TABLE_OF(struct table_link);
}

static void remember(struct remembered *remembered, uintptr_t slot)
{
    if (!remembered->is_partial && !precise_table_find_or_add(&remembered->slots, slot))
        remembered->is_partial = true;
}

static void forget(struct remembered *remembered)
{
    precise_table_clear(&remembered->slots);
    remembered->is_partial = false;
}

static uintptr_t key_at(const struct table *table, size_t index)
{
    return ((const struct table_link *)precise_table_at(table, index))->key;
}

void precise_remembered_merge(struct remembered *into, const struct remembered *from)
{
    into->is_partial |= from->is_partial;
    for (size_t index = 0; index < from->slots.count; index++)
        remember(into, key_at(&from->slots, index));
}

void precise_roots_init(struct roots *roots)
{
    roots->globals = TABLE_OF(struct global);
    roots->newborn = TABLE_OF(struct table_link);
    precise_remembered_init(&roots->remembered);
    precise_remembered_init(&roots->kept);
}

void precise_roots_free(struct roots *roots)
{
    precise_table_free(&roots->globals);
    precise_table_free(&roots->newborn);
    precise_table_free(&roots->remembered.slots);
    precise_table_free(&roots->kept.slots);
}

bool tracegc_heap_add_roots(struct tracegc_heap *public, void *slots, size_t count)
{
    struct precise_heap *heap = precise_heap_lock(public);
    if (precise_heap_resolve(heap, (tracegc_value)slots))
        precise_os_die("tracegc_heap_add_roots was given slots inside the heap");
    struct global *global = precise_table_find_or_add(&heap->roots.globals, (uintptr_t)slots);
    if (global)
        global->count = count;
    precise_heap_unlock(heap);
    return global != NULL;
}

void tracegc_heap_remove_roots(struct tracegc_heap *public, void *slots)
{
    struct precise_heap *heap = precise_heap_lock(public);
    struct global *global = precise_table_find(&heap->roots.globals, (uintptr_t)slots);
    if (!global)
        precise_os_die("tracegc_heap_remove_roots was given slots that were not added");
    precise_table_remove(&heap->roots.globals, global);
    precise_heap_unlock(heap);
}

void precise_roots_visit(struct precise_heap *heap, struct tracegc_tracer *tracer)
{
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next) {
        for (const struct tracegc_scope *scope = thread->public.scope; scope; scope = scope->outer)
            for (size_t index = 0; index < scope->count; index++)
                tracegc_visit(tracer, (void *)scope->slots[index]);
        if (thread->visit_roots)
            thread->visit_roots(tracer, thread->roots_data);
    }
    for (size_t entry = 0; entry < heap->roots.globals.count; entry++) {
        const struct global *global = precise_table_at(&heap->roots.globals, entry);
        for (size_t index = 0; index < global->count; index++)
            tracegc_visit(tracer, (tracegc_slot *)global->link.key + index);
    }
}

void tracegc_write_slow(struct tracegc_heap *public, void *slot)
{
    remember(&((struct thread *)public)->remembered, (uintptr_t)slot);
}

static void feed(struct worker *worker, const struct remembered *remembered)
{
    for (size_t index = 0; index < remembered->slots.count; index++)
        precise_worker_feed(worker, (void *)key_at(&remembered->slots, index));
}

void precise_roots_visit_old(struct precise_heap *heap)
{
    struct worker *worker = heap->team.workers;
    for (size_t index = 0; index < heap->roots.newborn.count; index++)
        precise_heap_trace(heap, &worker->feeder, key_at(&heap->roots.newborn, index));
    feed(worker, &heap->roots.remembered);
    for (const struct thread *thread = heap->threads.all; thread; thread = thread->next)
        feed(worker, &thread->remembered);
}

bool precise_roots_remembered_is_partial(const struct precise_heap *heap)
{
    bool is_partial = heap->roots.remembered.is_partial;
    for (const struct thread *thread = heap->threads.all; thread; thread = thread->next)
        is_partial |= thread->remembered.is_partial;
    return is_partial;
}

size_t precise_roots_remembered_count(const struct precise_heap *heap)
{
    size_t count = heap->roots.remembered.slots.count;
    for (const struct thread *thread = heap->threads.all; thread; thread = thread->next)
        count += thread->remembered.slots.count;
    return count;
}

bool precise_roots_remembers(const struct precise_heap *heap, const void *slot)
{
    bool found = precise_table_find(&heap->roots.remembered.slots, (uintptr_t)slot);
    for (const struct thread *thread = heap->threads.all; thread; thread = thread->next)
        found = found || precise_table_find(&thread->remembered.slots, (uintptr_t)slot);
    return found || precise_roots_remembered_is_partial(heap);
}

void precise_roots_keep_remembering(struct precise_heap *heap, void *slot)
{
    if (precise_nursery_holds(&heap->nursery, (uintptr_t)slot) ||
        !precise_blocks_find(&heap->blocks, (uintptr_t)slot))
        return;
    precise_team_lock(&heap->team);
    remember(&heap->roots.kept, (uintptr_t)slot);
    precise_team_unlock(&heap->team);
}

void precise_roots_end_cycle(struct precise_heap *heap, bool all_old)
{
    struct roots *roots = &heap->roots;
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        forget(&thread->remembered);
    precise_table_clear(&roots->newborn);
    forget(&roots->remembered);
    if (!all_old)
        precise_remembered_merge(&roots->remembered, &roots->kept);
    forget(&roots->kept);
}
