#include "inspect/notes.h"

#include "base/catalog.h"
#include "collector/heap/large.h"
#include "inspect/check_events.h"
#include "inspect/heap_profile.h"

#include <string.h>

/* A double free is mostly on a path that is seldom taken, so the first blocks of each site are
 * enough to show where it began. To record every free would double the cost of the check. */
enum { WATCHED_BLOCKS_OF_A_SITE = 100 };

enum { CHUNK_NOTES = CHUNK_BYTES / GRANULE_BYTES };

/* Each span that starts at the chunk uses these in turn, and touches only what it needs. */
struct chunk_notes {
    uint64_t chunk;
    struct note notes[CHUNK_NOTES];
    _Atomic catalog_id tests, frees; /* columns, made when they are first written */
};

static struct catalog chunk_notes, columns;
static _Atomic bool has_tests; /* some chunk may have that column */

static bool is_profiling(void)
{
    return check_events_settings.wishes & CHANNEL_WISH_HEAP_PROFILE;
}

static struct chunk_notes *chunk_of(struct note *notes)
{
    return (struct chunk_notes *)((char *)notes - offsetof(struct chunk_notes, notes));
}

static ALWAYS_INLINE uint32_t *column_at(_Atomic catalog_id *column)
{
    catalog_id id = atomic_load_explicit(column, memory_order_acquire);
    return id ? catalog_at(&columns, id) : NULL;
}

static void write_column(_Atomic catalog_id *column, size_t index, uint32_t value)
{
    if (value && !column_at(column))
        atomic_compare_exchange_strong(column, &(catalog_id){0},
                                       catalog_draft(&columns, CHUNK_NOTES * sizeof value));
    if (column_at(column))
        column_at(column)[index] = value;
}

static uint32_t read_column(_Atomic catalog_id *column, size_t index)
{
    return column_at(column) ? column_at(column)[index] : 0;
}

/* Remembers sites whose blocks need nothing but a note, which spares a look at the site itself. */
static ALWAYS_INLINE _Atomic site_id *routine_entry(site_id site)
{
    static _Atomic site_id routine[1024];
    return &routine[site * 0x9e3779b1 / (UINT32_MAX / COUNT_OF(routine) + 1)];
}

static ALWAYS_INLINE bool take_watched(site_id id)
{
    struct site *site = sites_at(id);
    uint8_t count = atomic_load_explicit(&site->watched_blocks, memory_order_relaxed);
    if (count < WATCHED_BLOCKS_OF_A_SITE)
        atomic_store_explicit(&site->watched_blocks, count + 1, memory_order_relaxed);
    else if (!site->in_loader)
        atomic_store_explicit(routine_entry(id), id, memory_order_relaxed);
    return count < WATCHED_BLOCKS_OF_A_SITE;
}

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

/* In one store: field by field, it would wait for the old note to be read. */
static void put_note(struct note *place, site_id site, size_t slack_bytes)
{
    struct note note = {site, min_size(slack_bytes, (1 << NOTE_SLACK_BITS) - 1),
                        inspect_forks % (1 << NOTE_FORK_BITS), false};
    __atomic_store(place, &note, __ATOMIC_RELAXED);
}

static void write_note(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes)
{
    struct note *notes = notes_of_span(slot->span);
    if (notes || (notes = attach_notes(heap, slot->span))) {
        put_note(&notes[slot_index(slot)], site, slot->bytes - bytes);
        test_id test = atomic_load_explicit(&test_marks_current, memory_order_acquire);
        if (test && !has_tests)
            has_tests = true;
        write_column(&chunk_of(notes)->tests, slot_index(slot), test);
        if (is_profiling())
            heap_profile_add(site, slot->bytes - notes[slot_index(slot)].slack_bytes);
    }
    /* The loader keeps some of its blocks where no scan can see them, as LeakSanitizer allows. */
    if (sites_at(site)->in_loader)
        slot_flag(slot, SLOT_KEPT);
}

void notes_add(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes)
{
    write_note(heap, slot, site, bytes);
    if (take_single_use(slot->bytes))
        atomic_fetch_or(slot->state, SLOT_SINGLE_USE);
    if (take_watched(site) || is_profiling())
        atomic_fetch_or(slot->state, SLOT_SAMPLED);
}

static void remove_from_profile(const struct slot *slot, size_t slot_bytes)
{
    struct note note = notes_of_slot(slot);
    if (is_profiling() && notes_of_span(slot->span) && !note_is_inherited(note))
        heap_profile_remove(note.site, slot_bytes - note.slack_bytes);
}

void notes_freed(const struct slot *slot, site_id site)
{
    struct note *notes = notes_of_span(slot->span);
    remove_from_profile(slot, slot->bytes);
    if (notes) {
        write_column(&chunk_of(notes)->frees, slot_index(slot), site);
        notes[slot_index(slot)].freed = true;
    }
}

test_id notes_test_of(const struct slot *slot)
{
    struct note *notes = notes_of_span(slot->span);
    return notes ? read_column(&chunk_of(notes)->tests, slot_index(slot)) : 0;
}

/* Once its span is free, a block can be found only if it began its chunk, as a large one does. */
struct past notes_past(const struct heap *heap, uintptr_t address)
{
    struct slot slot;
    bool in_slot = heap_resolve(heap, address, &slot);
    uint64_t chunk = in_slot ? span_index(heap, slot.span) : (address - heap->base) >> CHUNK_SHIFT;
    catalog_id id = catalog_find(&chunk_notes, &chunk, sizeof chunk);
    if (!id || (!in_slot && address % CHUNK_BYTES))
        return (struct past){0};
    struct chunk_notes *found = catalog_at(&chunk_notes, id);
    size_t index = in_slot ? slot_index(&slot) : 0;
    struct note note = found->notes[index];
    return (struct past){note.site, note.freed ? read_column(&found->frees, index) : 0};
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
    remove_from_profile(slot, old_slot_bytes);
    write_note(heap, slot, site, bytes);
}

void *notes_pop(const struct heap *heap, struct cache *cache, site_id site, size_t bytes)
{
    bool is_routine = atomic_load_explicit(routine_entry(site), memory_order_relaxed) == site;
    if (UNLIKELY(bytes >= LARGEST_CACHED_BYTES || is_profiling() ||
                 (!is_routine && sites_at(site)->in_loader)))
        return NULL;
    size_t size_class = size_class_of(bytes), slot_bytes = size_classes[size_class].slot_bytes;
    struct taken slot = cache->top[size_class][-1];
    if (UNLIKELY(!slot.state))
        return NULL;
    const struct span *span = &heap->spans[((uintptr_t)slot.block - heap->base) >> CHUNK_SHIFT];
    struct note *notes = notes_of_span(span);
    if (UNLIKELY(!notes))
        return NULL;
    test_id test = atomic_load_explicit(&test_marks_current, memory_order_acquire);
    uint32_t *tests = test || has_tests ? column_at(&chunk_of(notes)->tests) : NULL;
    if (UNLIKELY(tests))
        tests[slot.state - span->states] = test;
    else if (UNLIKELY(test))
        return NULL;
    put_note(&notes[slot.state - span->states], site, slot_bytes - bytes);
    uint8_t flags = UNLIKELY(take_single_use(slot_bytes))         ? SLOT_SINGLE_USE
                    : UNLIKELY(!is_routine) && take_watched(site) ? SLOT_SAMPLED
                                                                  : 0;
    hold_in_register(slot.block);
    cache->top[size_class]--;
    void *block = taken_commit(slot);
    if (UNLIKELY(flags))
        state_store(slot.state, SLOT_LIVE | flags);
    return memset(block, 0, slot_bytes);
}
