#include "runtime/checked.h"

#include "collector/heap/block.h"
#include "collector/heap/large.h"
#include "inspect/capture.h"
#include "inspect/notes.h"
#include "runtime/instance.h"
#include "runtime/lsan.h"
#include "runtime/thread.h"

static struct heap *const heap = &instance.heap;

/* A pointer that dangles would hold whatever block came to its slot next. So the slots of the first
 * blocks, which for most tests are all, are never used again. They are SLOT_NOTED. */
static _Atomic ptrdiff_t single_use_bytes = 16 * MIB;

static ALWAYS_INLINE bool take_single_use(size_t slot_bytes)
{
    if (atomic_load_explicit(&single_use_bytes, memory_order_relaxed) < (ptrdiff_t)slot_bytes)
        return false;
    atomic_fetch_sub_explicit(&single_use_bytes, (ptrdiff_t)slot_bytes, memory_order_relaxed);
    return true;
}

static struct note note_for(site_id site, size_t slack_bytes)
{
    return (struct note){site, min_size(slack_bytes, (1 << NOTE_SLACK_BITS) - 1), notes_forks};
}

/* The loader keeps some of its blocks where no scan can see them, as LeakSanitizer allows too. */
static bool is_exempt(site_id site)
{
    return lsan_is_disabled() || sites_at(site)->in_loader;
}

static void write_note(const struct slot *slot, site_id site, size_t bytes)
{
    struct note *notes = notes_of_span(slot->span);
    if (notes || (notes = notes_attach(heap, slot->span)))
        notes[slot_index(slot)] = note_for(site, slot->bytes - bytes);
    if (is_exempt(site))
        atomic_fetch_or(slot->state, SLOT_KEPT);
}

static NOINLINE void *allocate_any(site_id site, struct request request, size_t noted_bytes)
{
    struct cache *cache = thread_own_cache();
    struct slot slot;
    void *block = request.bytes <= PTRDIFF_MAX ? block_allocate(heap, cache, request) : NULL;
    if (block && heap_resolve(heap, (uintptr_t)block, &slot)) {
        write_note(&slot, site, noted_bytes);
        if (take_single_use(slot.bytes))
            atomic_fetch_or(slot.state, SLOT_NOTED);
    }
    return block;
}

static NOINLINE void *allocate_uncached(site_id site, size_t bytes, size_t alignment)
{
    void *block = allocate_any(site, (struct request){bytes, alignment, true}, bytes);
    thread_wipe_dead_frames();
    if (!block)
        errno = ENOMEM;
    return block;
}

/* It calls nothing that could save the block's address in a frame. */
static ALWAYS_INLINE void *allocate_cached(site_id site, size_t bytes)
{
    struct cache *cache = thread_cache;
    size_t size_class = size_class_of(bytes);
    struct taken slot = cache->top[size_class][-1];
    if (UNLIKELY(!slot.state))
        return NULL;
    const struct span *span = &heap->spans[((uintptr_t)slot.block - heap->base) >> CHUNK_SHIFT];
    struct note *notes = notes_of_span(span);
    if (UNLIKELY(!notes))
        return NULL;
    size_t slot_bytes = size_classes[size_class].slot_bytes;
    notes[slot.state - span->states] = note_for(site, slot_bytes - bytes);
    hold_in_register(slot.block);
    cache->top[size_class]--;
    void *block = taken_commit(slot);
    if (UNLIKELY(take_single_use(slot_bytes)))
        state_store(slot.state, SLOT_LIVE | SLOT_NOTED);
    return memset(block, 0, slot_bytes);
}

void *checked_allocate(size_t bytes, size_t alignment)
{
    site_id site = capture_site_often(&THE_CALLER);
    void *block = LIKELY(bytes < LARGEST_CACHED_BYTES && !alignment && !is_exempt(site))
                      ? allocate_cached(site, bytes)
                      : NULL;
    return LIKELY(block) ? block : allocate_uncached(site, bytes, alignment);
}

void checked_free(const struct slot *slot)
{
    if (state_load(slot->state) & SLOT_NOTED)
        state_store(slot->state, SLOT_TAKEN);
    else
        block_free(heap, thread_cache_for_free(), slot);
}

static bool resize_in_place(struct slot *slot, size_t bytes)
{
    size_t old_slot_bytes = slot->bytes;
    size_t old_bytes = old_slot_bytes - notes_of_slot(slot).slack_bytes;
    if (bytes > PTRDIFF_MAX || !block_resize(heap, slot, bytes))
        return false;
    *slot = span_slot(heap, slot->span, slot_index(slot));
    if (slot->bytes > old_slot_bytes && !take_single_use(slot->bytes - old_slot_bytes))
        atomic_fetch_and(slot->state, (uint8_t)~SLOT_NOTED);
    if (slot->bytes > old_slot_bytes)
        large_zero(heap, slot->span + old_slot_bytes / CHUNK_BYTES,
                   (slot->bytes - old_slot_bytes) / CHUNK_BYTES);
    else if (bytes < old_bytes)
        memset((char *)slot->start + bytes, 0, slot->bytes - bytes);
    return true;
}

static NOINLINE void *resize(struct slot *slot, size_t bytes, site_id site)
{
    if (resize_in_place(slot, bytes)) {
        write_note(slot, site, bytes);
        return (void *)slot->start;
    }
    struct request request = {block_room_to_grow(slot->bytes, bytes), 0, true};
    void *moved = allocate_any(site, request, bytes);
    if (!moved)
        return NULL;
    block_move(heap, moved, slot, bytes);
    if (state_load(slot->state) & SLOT_KEPT)
        collector_set_kept(&instance.collector, (uintptr_t)moved, true);
    checked_free(slot);
    return moved;
}

void *checked_resize(struct slot *slot, size_t bytes)
{
    void *block = resize(slot, bytes, capture_site_often(&THE_CALLER));
    explicit_bzero(slot, sizeof *slot);
    thread_wipe_dead_frames();
    if (!block)
        errno = ENOMEM;
    return block;
}
