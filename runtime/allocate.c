#include "runtime/allocate.h"

#include "collector/heap/arena.h"
#include "collector/heap/purge.h"
#include "collector/heap/zero.h"
#include "collector/weak_links.h"
#include "inspect/capture.h"
#include "inspect/notes.h"
#include "runtime/ahead.h"
#include "runtime/confined.h"
#include "runtime/idle.h"
#include "runtime/instance.h"
#include "runtime/meter.h"
#include "runtime/misuse.h"
#include "runtime/next.h"
#include "runtime/schedule.h"
#include "runtime/shelving.h"
#include "runtime/steering.h"

#include <malloc.h>
#include <string.h>

static struct heap *const heap = &instance.heap;

/* Gives back what is merely set aside, if it must. */
static void *allocate_frugally(struct cache *cache, struct request request)
{
    void *block;
    unsigned refusals;
    do {
        schedule_await_growth();
        refusals = heap->modes.refusals;
        if ((block = block_allocate(heap, cache, request)))
            break;
        if (cache_is_real(cache))
            cache_drain(heap, cache);
        arenas_trim(heap);
        purge_all(heap);
    } while (!(block = block_allocate(heap, cache, request)) && refusals != heap->modes.refusals);
    return block;
}

/* Other threads may take what a cycle frees, so this goes on for a while if cycles find garbage. */
static NOINLINE void *allocate_in_distress(struct cache *cache, struct request request)
{
    enum { MOST_CYCLES = 8 };
    if (request.bytes / CHUNK_BYTES >= heap->most_chunks)
        return NULL;
    if (confined_to_brk() && request.type < FIRST_TRACED_TYPE)
        return confined_allocate(request.bytes, request.alignment, request.zeroed);
    const struct statistics *statistics = &instance.collector.statistics;
    void *block = allocate_frugally(cache, request);
    bool fruitful = !instance.collector.shelf;
    for (int cycles = 0; !block && fruitful && cycles < MOST_CYCLES; cycles++) {
        uint64_t reclaimed_bytes = statistics->reclaimed_bytes;
        schedule_collect();
        block = allocate_frugally(cache, request);
        fruitful = statistics->reclaimed_bytes > reclaimed_bytes;
    }
    return block;
}

static NOINLINE void label_block(void *block, size_t bytes, struct sample origin)
{
    struct slot slot;
    if (!heap_resolve(heap, (uintptr_t)block, &slot))
        return;
    if (instance.subject.checked)
        notes_add(heap, &slot, origin.site, bytes);
    else if (origin.site)
        samples_add(&slot, origin);
    if (meter_keeps)
        collector_set_kept(&instance.collector, slot.start, true);
}

/* The site is 0 outside a check. */
static NOINLINE void *allocate_metered(struct request request, site_id site)
{
    size_t bytes = request.bytes;
    void *block = NULL;
    if (LIKELY(bytes <= PTRDIFF_MAX)) {
        struct cache *cache = thread_own_cache();
        struct sample origin = meter_charge(cache, bytes);
        origin.site |= site;
        /* Before there is a new block, whose address would be left lying in our frames. */
        schedule_poll(heap_used_bytes(heap), bytes);
        ahead_poll();
        if (UNLIKELY(atomic_load_explicit(&steering_is_on, memory_order_relaxed)))
            block = steering_allocate(request);
        if (LIKELY(!block) && UNLIKELY(!(block = block_allocate(heap, cache, request))))
            block = allocate_in_distress(cache, request);
        bool labelled = origin.site || meter_keeps || instance.subject.checked;
        if (UNLIKELY(labelled))
            label_block(block, bytes, origin);
        if (UNLIKELY(labelled || heap_scrubs_much(heap)))
            thread_wipe_dead_frames();
    }
    if (UNLIKELY(!block))
        errno = ENOMEM;
    return block;
}

/* Every block gets a note, and starts as zeros, so that nothing its slot held can hide a leak. */
static NOINLINE void *allocate_checked(size_t bytes, size_t alignment)
{
    site_id site = capture_site_often(&THE_CALLER);
    void *block = alignment || meter_keeps ? NULL : notes_pop(heap, thread_cache, site, bytes);
    return LIKELY(block)
               ? block
               : allocate_metered((struct request){bytes, alignment, true, TYPE_MALLOC}, site);
}

void *allocate_slow(size_t bytes, size_t alignment, bool zeroed)
{
    if (UNLIKELY(!instance_has_heap())) {
        errno = ENOMEM;
        return NULL;
    }
    /* In a signal handler that interrupted us. With one thread, glibc would not wait either. */
    if (UNLIKELY(lock_is_held_here()))
        return confined_allocate(bytes, alignment, zeroed);
    if (bytes >= LARGEST_CACHED_BYTES && instance.options.mode != MODE_OFF)
        zeroed |= scrub_is_rare((uintptr_t)__builtin_return_address(0),
                                (uintptr_t)__builtin_dwarf_cfa(), bytes);
    return instance.subject.checked
               ? allocate_checked(bytes, alignment)
               : allocate_metered((struct request){bytes, alignment, zeroed, TYPE_MALLOC}, 0);
}

void *allocate_typed(struct request request)
{
    if (!instance_has_heap()) {
        errno = ENOMEM;
        return NULL;
    }
    return allocate_metered(request,
                            instance.subject.checked ? capture_site_often(&THE_CALLER) : 0);
}

void *allocate_aligned(size_t bytes, size_t alignment)
{
    if (alignment <= GRANULE_BYTES)
        return allocate(bytes);
    if (alignment > PTRDIFF_MAX + (size_t)1) {
        errno = EINVAL;
        return NULL;
    }
    return allocate_slow(bytes, (size_t)2 << log2_floor(alignment - 1), false);
}

/* False if the address belongs to another allocator, as it does when a library that was opened
 * with RTLD_DEEPBIND has handed the program a block of glibc's. */
static bool find_block(void *block, struct slot *slot, const char *function, const void *caller)
{
    uintptr_t address = (uintptr_t)block;
    if (LIKELY(heap_resolve(heap, address, slot) && slot->start == address &&
               slot_is_block(slot))) {
        if (UNLIKELY(state_load(slot->state) & SLOT_CONDEMNED) && caller)
            misuse_of_condemned(slot, function, caller);
        return true;
    }
    misuse_unless_foreign(address, function);
    return false;
}

static NOINLINE void note_free(const struct slot *slot)
{
    notes_freed(slot, capture_site_often(&THE_CALLER));
}

static void free_block(const struct slot *slot)
{
    uint8_t state = state_load(slot->state);
    if (UNLIKELY(instance.subject.checked) && !lock_is_held_here())
        note_free(slot);
    if (UNLIKELY(state & SLOT_WATCHED) && !lock_is_held_here())
        collector_forget(&instance.collector, slot);
    if (UNLIKELY(state & SLOT_SINGLE_USE)) {
        state_store(slot->state, SLOT_TAKEN);
        return;
    }
    /* In such a handler, the block is left for the collector. */
    if (UNLIKELY(lock_is_held_here()))
        return;
    if (UNLIKELY(state & SLOT_SAMPLED) && !instance.subject.checked)
        samples_remove(slot);
    block_free(heap, thread_cache_for_free(), slot);
    if (slot->bytes > LARGEST_CACHED_BYTES)
        idle_poll();
}

void release_slow(void *block, const void *caller)
{
    struct slot slot;
    if (LIKELY(find_block(block, &slot, "free", caller)))
        free_block(&slot);
    else
        NEXT(free)(block);
}

void release_into_full_cache(void *block, slot_state *state, size_t size_class)
{
    struct cache *cache = thread_cache;
    if (UNLIKELY(lock_is_held_here()))
        return;
    cache_flush(heap, cache, (unsigned)size_class);
    cache_push(cache, size_class, (struct taken){block, state});
    idle_poll();
}

static bool resize_in_place(struct slot *slot, size_t bytes)
{
    size_t old_bytes = slot->bytes;
    size_t used_bytes = span_kind(slot->span) == SPAN_LARGE
                            ? (size_t)slot->span->asked_chunks * CHUNK_BYTES
                            : old_bytes;
    if (bytes > old_bytes + LARGEST_SLOT_BYTES / 8 && old_bytes >= LARGEST_SLOT_BYTES) {
        meter_charge(thread_own_cache(), bytes - old_bytes);
        schedule_poll(heap_used_bytes(heap), bytes - old_bytes);
    }
    /* The tail may be another block's in a moment. */
    if (UNLIKELY(state_load(slot->state) & SLOT_WATCHED) && bytes < old_bytes &&
        instance.collector.has_links)
        weak_links_remove_within(&instance.collector,
                                 (struct range){slot->start + align_down(bytes, sizeof(void *)),
                                                slot->start + old_bytes});
    if (!block_resize(heap, slot, bytes))
        return false;
    *slot = span_slot(heap, slot->span, slot_index(slot));
    if (instance.subject.checked)
        notes_resized(heap, slot, old_bytes, capture_site_often(&THE_CALLER), bytes);
    else if (slot->bytes > old_bytes)
        samples_grown(slot);
    else if (bytes <= used_bytes && !span_is_altered(slot->span) &&
             cache_should_scrub(heap, thread_cache, slot->bytes - bytes))
        zero_used_start((struct range){slot->start + bytes, slot->start + slot->bytes});
    return true;
}

static NOINLINE void *resize(void *block, size_t bytes, const void *caller)
{
    struct slot slot;
    if (!find_block(block, &slot, "realloc", caller))
        return NEXT(realloc)(block, bytes);

    void *moved = NULL;
    if (bytes) {
        if (bytes <= PTRDIFF_MAX && resize_in_place(&slot, bytes))
            return block;
        int saved_errno = errno;
        /* A note must have the size that was asked for. */
        size_t roomy = instance.subject.checked ? bytes : block_room_to_grow(slot.bytes, bytes);
        if (UNLIKELY(slot.span->type))
            moved = allocate_typed((struct request){bytes, 0, true, slot.span->type});
        else if (!(moved = allocate(roomy)))
            moved = allocate(bytes);
        if (!moved)
            return bytes < slot.bytes ? (errno = saved_errno, block) : NULL;
        errno = saved_errno;
        /* First, since a move may leave a hole where a stop would clear a link. */
        if (UNLIKELY(state_load(slot.state) & SLOT_WATCHED))
            collector_forget(&instance.collector, &slot);
        shelving_move(moved, &slot, bytes);
        if (UNLIKELY(state_load(slot.state) & SLOT_KEPT))
            collector_set_kept(&instance.collector, (uintptr_t)moved, true);
    }
    free_block(&slot);
    return moved;
}

void *resize_slow(void *block, size_t bytes, const void *caller)
{
    block = resize(block, bytes, caller);
    if (instance.subject.checked)
        thread_wipe_dead_frames();
    return block;
}

size_t usable_bytes_slow(void *block)
{
    struct slot slot;
    /* [padded] */
    return find_block(block, &slot, "malloc_usable_size", NULL) ? slot.bytes - 1
                                                                : NEXT(malloc_usable_size)(block);
}
