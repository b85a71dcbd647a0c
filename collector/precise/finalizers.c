#include "collector/precise/finalizers.h"

#include "collector/precise/cycle.h"

struct finalizer {
    struct table_link link; /* keyed by the object's address, which is kept up only in `waiting` */
    tracegc_value value;
    tracegc_finalizer *run; /* NULL once cancelled */
    void *data;
};

void precise_finalizers_init(struct finalizers *finalizers)
{
    finalizers->waiting = TABLE_OF(struct finalizer);
    finalizers->due = TABLE_OF(struct finalizer);
}

void precise_finalizers_free(struct finalizers *finalizers)
{
    precise_table_free(&finalizers->waiting);
    precise_table_free(&finalizers->due);
}

static bool set(struct precise_heap *heap, tracegc_value value, tracegc_finalizer *run, void *data)
{
    struct finalizers *finalizers = &heap->finalizers;
    uintptr_t address = precise_heap_resolve(heap, value);
    if (!address || (run && finalizers->closing))
        return false;
    struct finalizer *finalizer = precise_table_find(&finalizers->waiting, address);
    if (!finalizer) {
        if (!run)
            return true;
        /* Its place in the due list is taken now, since a collection must not fail. */
        if (!precise_table_reserve(&finalizers->due, finalizers->waiting.count + 1))
            return false;
        finalizer = precise_table_add(&finalizers->waiting, address);
        if (!finalizer)
            return false;
    }
    *finalizer = (struct finalizer){finalizer->link, value, run, data};
    return true;
}

bool tracegc_set_finalizer(struct tracegc_heap *public, tracegc_value value, tracegc_finalizer *run,
                           void *data)
{
    struct precise_heap *heap = precise_heap_lock(public);
    bool is_set = set(heap, value, run, data);
    precise_heap_unlock(heap);
    return is_set;
}

void precise_finalizers_visit(const struct table *list, struct tracegc_tracer *tracer, size_t first)
{
    for (size_t index = first; index < list->count; index++) {
        struct finalizer *finalizer = precise_table_at(list, index);
        if (finalizer->run)
            tracegc_visit(tracer, &finalizer->value);
    }
}

static bool keep_if_reached(void *entry, void *data)
{
    struct precise_heap *heap = data;
    struct finalizer *finalizer = entry;
    if (!finalizer->run)
        return false;
    if (precise_cycle_follow(heap, &finalizer->value)) {
        finalizer->link.key = precise_heap_address(heap, finalizer->value);
        return true;
    }
    struct finalizer *due = precise_table_add(&heap->finalizers.due, finalizer->link.key);
    *due = (struct finalizer){due->link, finalizer->value, finalizer->run, finalizer->data};
    return false;
}

void precise_finalizers_rescue(struct precise_heap *heap, struct tracegc_tracer *tracer)
{
    struct finalizers *finalizers = &heap->finalizers;
    size_t already_due = finalizers->due.count;
    /* All are judged before any is visited, so that a dead cycle is finalized in one go. */
    precise_table_sift(&finalizers->waiting, precise_cycle_first_entry(heap, &finalizers->waiting),
                       keep_if_reached, heap);
    precise_finalizers_visit(&finalizers->due, tracer, already_due);
}

/* Returns false if there was none. The entry goes first, since the finalizer may collect, run
 * finalizers or longjmp. No safepoint comes between that and the call. */
static bool run_one(struct tracegc_heap *public, bool closing)
{
    struct precise_heap *heap = precise_heap_lock(public);
    struct finalizers *finalizers = &heap->finalizers;
    finalizers->closing |= closing;
    struct table *list =
        closing && !finalizers->due.count ? &finalizers->waiting : &finalizers->due;
    struct finalizer finalizer = {0};
    bool found = list->count;
    if (found) {
        struct finalizer *last = precise_table_at(list, list->count - 1);
        finalizer = *last;
        precise_table_remove(list, last);
    }
    precise_heap_unlock(heap);
    if (finalizer.run)
        finalizer.run(public, finalizer.value, finalizer.data);
    return found;
}

size_t tracegc_run_finalizers(struct tracegc_heap *public)
{
    size_t count = 0;
    while (run_one(public, false))
        count++;
    return count;
}

void precise_finalizers_run_all(struct tracegc_heap *public)
{
    while (run_one(public, true))
        continue;
}
