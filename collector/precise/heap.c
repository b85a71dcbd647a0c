#include "collector/precise/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/precise/os.h"

enum { DEFAULT_MIN_BYTES = 1 << 20, MAX_RATIO = 1000, MAX_DEFAULT_WORKERS = 8 };

static bool all_zero(const uintptr_t *words, size_t bytes)
{
    for (size_t index = 0; index < bytes / sizeof *words; index++)
        if (words[index])
            return false;
    return true;
}

static bool model_is_valid(const struct tracegc_model *model)
{
    const uintptr_t address_bits = 0x0000fffffffffff8;
    return model && model->size && model->trace && !(model->tag_mask & address_bits) &&
           all_zero(model->reserved, sizeof model->reserved);
}

static bool options_are_valid(const struct tracegc_heap_options *options)
{
    return (options->ratio == 0 || (options->ratio > 1 && options->ratio <= MAX_RATIO)) &&
           (options->order == TRACEGC_DEPTH_FIRST || options->order == TRACEGC_BREADTH_FIRST) &&
           (options->mode == TRACEGC_COPYING || options->mode == TRACEGC_IN_PLACE) &&
           options->workers <= TEAM_MAX_WORKERS &&
           !(options->debug & ~(unsigned)TRACEGC_DEBUG_ALL) &&
           all_zero(options->reserved, sizeof options->reserved);
}

static void fill_defaults(struct tracegc_heap_options *options)
{
    if (!options->min_bytes)
        options->min_bytes = DEFAULT_MIN_BYTES;
    if (!options->limit_bytes || options->limit_bytes > PRECISE_MAX_BYTES)
        options->limit_bytes = PRECISE_MAX_BYTES;
    options->min_bytes = MIN(options->min_bytes, options->limit_bytes);
    options->nursery_bytes = MIN(options->nursery_bytes, options->limit_bytes / 4) & ~(size_t)7;
    if (!options->workers) {
        unsigned processors = options->mode == TRACEGC_IN_PLACE ? precise_os_processors() : 1;
        options->workers = MIN(processors, MAX_DEFAULT_WORKERS);
    }
}

static void release(struct precise_heap *heap)
{
    precise_team_free(&heap->team);
    precise_threads_free(&heap->threads);
    precise_finalizers_free(&heap->finalizers);
    precise_weak_free(&heap->weak);
    precise_roots_free(&heap->roots);
    precise_pins_free(heap);
    precise_identities_free(&heap->identities);
    precise_quarantine_free(&heap->quarantine);
    precise_blocks_free(&heap->blocks);
    precise_os_note_totals(heap, 0, 0);
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

struct tracegc_heap *tracegc_heap_create(const struct tracegc_model *model,
                                         const struct tracegc_heap_options *options)
{
    if (!model_is_valid(model) || (options && !options_are_valid(options))) {
        errno = EINVAL;
        return NULL;
    }
    struct precise_heap *heap = calloc(1, sizeof *heap);
    if (!heap)
        return NULL;
    heap->model = *model;
    if (options)
        heap->options = *options;
    fill_defaults(&heap->options);

    pthread_mutex_init(&heap->lock, NULL);
    precise_quarantine_init(&heap->quarantine, heap->options.debug);
    /* A quarantined block serves one cycle, perhaps of one allocation: huge pages would not pay. */
    heap->blocks.dense = !heap->quarantine.enabled;
    precise_roots_init(&heap->roots);
    precise_pins_init(&heap->pins);
    precise_weak_init(&heap->weak);
    precise_finalizers_init(&heap->finalizers);
    precise_identities_init(&heap->identities);
    precise_sizing_plan(heap, true);
    bool whole = precise_nursery_init(heap) && precise_team_init(heap);
    precise_threads_init(heap);
    if (!whole) {
        release(heap);
        errno = ENOMEM;
        return NULL;
    }
    return &heap->threads.first.public;
}

void tracegc_heap_destroy(struct tracegc_heap *public)
{
    if (!public)
        return;
    struct precise_heap *heap = precise_heap_lock(public);
    if (heap->threads.count > 1)
        precise_os_die("tracegc_heap_destroy was called while a thread was attached");
    precise_heap_unlock(heap);
    precise_finalizers_run_all(public);
    release(heap);
}

void tracegc_heap_get_stats(struct tracegc_heap *public, struct tracegc_heap_stats *stats)
{
    struct precise_heap *heap = precise_heap_lock(public);
    precise_thread_refund(precise_thread_of(public));
    size_t blocks = precise_blocks_count(&heap->blocks, BLOCK_USED) +
                    precise_blocks_count(&heap->blocks, BLOCK_WARM);
    *stats = heap->stats;
    stats->used_bytes = precise_heap_used_bytes(heap);
    stats->fixed_bytes = stats->used_bytes - precise_heap_movable_bytes(heap);
    stats->free_bytes = precise_sizing_room(heap);
    stats->held_bytes = blocks * BLOCK_BYTES - heap->space.tail_bytes;
    stats->external_bytes = heap->sizing.external_bytes;
    precise_heap_unlock(heap);
}

void precise_heap_note_totals(const struct precise_heap *heap)
{
    precise_os_note_totals(heap, precise_heap_used_bytes(heap), precise_heap_collections(heap));
}

uintptr_t precise_heap_resolve(const struct precise_heap *heap, tracegc_value value)
{
    uintptr_t address = precise_heap_address(heap, value);
    const struct block *block = precise_blocks_find(&heap->blocks, address);
    return block && precise_block_may_hold(block, address) ? address : 0;
}

void precise_heap_trace(const struct precise_heap *heap, struct tracegc_tracer *tracer,
                        tracegc_value value)
{
    uintptr_t tag = value & heap->model.tag_mask;
    void *object = (void *)(value - tag);
    if (!heap->model.is_pointer_free || !heap->model.is_pointer_free(object, tag))
        heap->model.trace(tracer, object, tag);
}
