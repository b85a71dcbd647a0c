#include "inspect/notes.h"

#include "base/catalog.h"
#include "collector/heap/large.h"

#include <string.h>

/* Each span that starts at the chunk uses these in turn, and touches only what it needs. */
struct chunk_notes {
    uint64_t chunk;
    struct note notes[CHUNK_BYTES / GRANULE_BYTES];
};

static struct catalog chunk_notes;

/* A pointer that dangles would hold whatever block came to its slot next. So the slots of the first
 * blocks, which for most tests are all, are SLOT_SINGLE_USE. */
static _Atomic ptrdiff_t single_use_bytes = 16 * MIB;

static ALWAYS_INLINE bool take_single_use(size_t slot_bytes)
{
    if (atomic_load_explicit(&single_use_bytes, memory_order_relaxed) < (ptrdiff_t)slot_bytes)
        return false;
    atomic_fetch_sub_explicit(&single_use_bytes, (ptrdiff_t)slot_bytes, memory_order_relaxed);
    return true;
}

static struct note *notes_of_span(const struct span *span)
{
    return atomic_load_explicit(&span->notes, memory_order_acquire);
}

struct note notes_of_slot(const struct slot *slot)
{
    const struct note *notes = notes_of_span(slot->span);
    return notes ? notes[slot_index(slot)] : (struct note){0};
}

/* NULL when memory is exhausted. */
static struct note *attach_notes(const struct heap *heap, struct span *span)
{
    uint64_t chunk = span_index(heap, span);
    catalog_id id = catalog_find(&chunk_notes, &chunk, sizeof chunk);
    if (!id) {
        if (!(id = catalog_draft(&chunk_notes, sizeof(struct chunk_notes))))
            return NULL;
        ((struct chunk_notes *)catalog_at(&chunk_notes, id))->chunk = chunk;
        id = catalog_publish(&chunk_notes, id, sizeof chunk);
    }
    struct chunk_notes *found = catalog_at(&chunk_notes, id);
    atomic_store_explicit(&span->notes, found->notes, memory_order_release);
    return found->notes;
}

static struct note note_for(site_id site, size_t slack_bytes)
{
    return (struct note){site, min_size(slack_bytes, (1 << NOTE_SLACK_BITS) - 1), inspect_forks};
}

static void write_note(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes)
{
    struct note *notes = notes_of_span(slot->span);
    if (notes || (notes = attach_notes(heap, slot->span)))
        notes[slot_index(slot)] = note_for(site, slot->bytes - bytes);
    /* The loader keeps some of its blocks where no scan can see them, as LeakSanitizer allows. */
    if (sites_at(site)->in_loader)
        atomic_fetch_or(slot->state, SLOT_KEPT);
}

void notes_add(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes)
{
    write_note(heap, slot, site, bytes);
    if (take_single_use(slot->bytes))
        atomic_fetch_or(slot->state, SLOT_SINGLE_USE);
}

void notes_resized(struct heap *heap, const struct slot *slot, size_t old_slot_bytes, site_id site,
                   size_t bytes)
{
    size_t gained_bytes = size_beyond(slot->bytes, old_slot_bytes);
    if (gained_bytes && !take_single_use(gained_bytes))
        atomic_fetch_and(slot->state, (uint8_t)~SLOT_SINGLE_USE);
    if (gained_bytes)
        large_zero(heap, slot->span + old_slot_bytes / CHUNK_BYTES, gained_bytes / CHUNK_BYTES);
    else if (!span_is_altered(slot->span) &&
             bytes < old_slot_bytes - notes_of_slot(slot).slack_bytes)
        memset((char *)slot->start + bytes, 0, slot->bytes - bytes);
    write_note(heap, slot, site, bytes);
}

void *notes_pop(const struct heap *heap, struct cache *cache, site_id site, size_t bytes)
{
    if (UNLIKELY(bytes >= LARGEST_CACHED_BYTES || sites_at(site)->in_loader))
        return NULL;
    size_t size_class = size_class_of(bytes), slot_bytes = size_classes[size_class].slot_bytes;
    struct taken slot = cache->top[size_class][-1];
    if (UNLIKELY(!slot.state))
        return NULL;
    const struct span *span = &heap->spans[((uintptr_t)slot.block - heap->base) >> CHUNK_SHIFT];
    struct note *notes = notes_of_span(span);
    if (UNLIKELY(!notes))
        return NULL;
    notes[slot.state - span->states] = note_for(site, slot_bytes - bytes);
    hold_in_register(slot.block);
    cache->top[size_class]--;
    void *block = taken_commit(slot);
    if (UNLIKELY(take_single_use(slot_bytes)))
        state_store(slot.state, SLOT_LIVE | SLOT_SINGLE_USE);
    return memset(block, 0, slot_bytes);
}
