#include "runtime/steering.h"

#include "collector/heap/arena.h"
#include "collector/policy/shelving.h"
#include "inspect/capture.h"
#include "inspect/samples.h"
#include "runtime/instance.h"

#include <string.h>

/* Sites that collide share their verdict, which costs nothing but RAM. */
enum { TALLY_BITS = 12 };

_Atomic bool steering_is_on;

static struct heap *const heap = &instance.heap;
static struct arena *_Atomic lane;
static _Atomic bool steered_classes[CACHED_CLASS_COUNT], leaky[1 << TALLY_BITS];

/* Of one cycle. */
static struct tally {
    uint32_t lost, live;
} tallies[1 << TALLY_BITS];

static size_t place_of(site_id site)
{
    return site * 0x9e3779b1 >> (32 - TALLY_BITS);
}

static void tally_span(struct span *span, const _Atomic uint8_t *span_marks)
{
    for (size_t i = 0; i < size_classes[span->size_class].slots; i++) {
        uint8_t mark = state_load(&span_marks[i]);
        if (mark == MARK_NONE || !(state_load(&span->states[i]) & SLOT_SAMPLED))
            continue;
        struct slot slot = span_slot(heap, span, i);
        struct tally *tally = &tallies[place_of(samples_get(&slot).site)];
        ++*(mark == MARK_WHITE ? &tally->lost : &tally->live);
    }
}

static size_t count_white(const _Atomic uint8_t *span_marks, size_t slots)
{
    size_t count = 0;
    for (size_t i = 0; i < slots; i += 8)
        count += (size_t)__builtin_popcountll(eight_load(span_marks + i) & EACH_BYTE(MARK_WHITE));
    return count;
}

/* Adds the span's lost bytes to one of the figures. The lock keeps the span from being freed. */
static void survey_span(const struct marks *marks, size_t chunk, struct steering_figures *figures)
{
    const struct mark_entry *entry = &marks->entries[chunk];
    const _Atomic uint8_t *span_marks = entry_marks(marks, entry);
    size_t slots = entry_slot_count(entry), bytes = entry_slot_bytes(entry);
    size_t lost = count_white(span_marks, slots);
    if (!lost)
        return;
    struct span *span = &heap->spans[chunk];
    struct arena *arena = &heap->arenas[span->arena];
    lock_acquire(&inspect_lock);
    lock_acquire(&arena->lock);
    if (span_kind(span) == SPAN_SLOTS && span->first == chunk &&
        arena == &heap->arenas[span->arena] && size_classes[span->size_class].slot_bytes == bytes) {
        bool stranded =
            shelving_is_stranded(slots, lost, size_beyond(slots - span->free_slots, lost));
        if (arena == lane)
            figures[span->size_class].steered_bytes += stranded ? 0 : lost * bytes;
        else if (stranded)
            figures[span->size_class].stranded_bytes += lost * bytes;
        if (stranded || arena == lane)
            tally_span(span, span_marks);
    }
    lock_release(&arena->lock);
    lock_release(&inspect_lock);
}

void steering_reconsider(struct collector *collector)
{
    static size_t stranded_before[CACHED_CLASS_COUNT];
    struct steering_figures figures[CACHED_CLASS_COUNT] = {0};
    const struct marks *marks = &collector->marks;
    memset(tallies, 0, sizeof tallies);
    for (size_t chunk = 1; chunk < marks_chunk_count(marks); chunk++)
        if (marks->entries[chunk].first_chunk == chunk &&
            entry_slot_bytes(&marks->entries[chunk]) < os_page_bytes())
            survey_span(marks, chunk, figures);

    bool any_site = false, any_class = false;
    for (size_t i = 0; i < COUNT_OF(tallies); i++) {
        if (tallies[i].lost || tallies[i].live)
            leaky[i] = tallies[i].lost > tallies[i].live;
        any_site |= leaky[i];
    }
    for (size_t i = 0; i < CACHED_CLASS_COUNT; i++) {
        figures[i].earlier_stranded_bytes = stranded_before[i];
        bool steers = shelving_steers(figures[i]);
        steered_classes[i] = steers;
        any_class |= steers;
        stranded_before[i] = figures[i].stranded_bytes;
    }
    if (any_site && any_class && !lane)
        lane = arena_set_apart(heap);
    steering_is_on = any_site && any_class && lane;
}

void *steering_allocate(struct request request)
{
    if (!lane || request.alignment || request.type || request.bytes >= LARGEST_CACHED_BYTES)
        return NULL;
    unsigned size_class = size_class_of(request.bytes);
    struct taken slot;
    if (!atomic_load_explicit(&steered_classes[size_class], memory_order_relaxed) ||
        !atomic_load_explicit(&leaky[place_of(capture_site_often(&THE_CALLER))],
                              memory_order_relaxed) ||
        !arena_take(heap, lane, size_class, &slot + 1, 1).count)
        return NULL;
    return memset(taken_commit(slot), 0, size_classes[size_class].slot_bytes);
}
