#include "collector/mark/marks.h"

#include "base/own.h"

#include <sys/mman.h>

/* From this size of heap the marks are likely to fill huge pages. */
#define HUGE_MARKS_FROM_BYTES (128 * MIB)
/* Such a block may be mostly untouched, and each clone would fault on all of those pages anew. */
#define SPARSE_FROM_BYTES (64 * KIB)

enum { ADVICE_POPULATE_WRITE = 23 /* Linux 5.14 */ };

/* With every lock held: what the spans need just now. */
static size_t exact_mark_bytes(const struct heap *heap)
{
    size_t lines = 0;
    for (size_t chunk = 0; chunk < heap_chunk_count(heap); chunk++)
        if (span_kind(&heap->spans[chunk]) >= SPAN_SLOTS && heap->spans[chunk].first == chunk)
            lines += span_slot_count(&heap->spans[chunk]) / STATE_LINE_BYTES + 1;
    return (lines + 1) * STATE_LINE_BYTES;
}

bool marks_create(struct marks *marks, const struct heap *heap, bool shared)
{
    marks->heap = heap_range(heap);
    marks->shared = shared;
    marks->has_whole_words = heap->types.malloc_is_manual;
    size_t chunks = marks_chunk_count(marks);
    size_t entry_bytes = align_up(chunks * sizeof *marks->entries, STATE_LINE_BYTES);
    /* Enough for a heap of the smallest slots. Only what is used gets touched. */
    size_t head_bytes = sizeof *marks->summary + entry_bytes + STATE_LINE_BYTES;
    size_t bytes = head_bytes + chunks * MOST_STATE_BYTES;
    marks->summary = own_map_sparse(bytes, shared);
    if (!marks->summary && !heap_layout_is_held(heap))
        marks->summary = own_map_sparse(bytes = head_bytes + exact_mark_bytes(heap), shared);
    if (!marks->summary)
        return false;
    uintptr_t start = (uintptr_t)marks->summary;
    marks->entries = (struct mark_entry *)(marks->summary + 1);
    marks->bytes = (_Atomic uint8_t *)marks->entries + entry_bytes;
    if (heap_used_bytes(heap) >= HUGE_MARKS_FROM_BYTES)
        os_advise((struct range){start, start + bytes}, MADV_HUGEPAGE);
    else if (!heap_layout_is_held(heap) && !shared && !heap_shelved_bytes(heap))
        os_advise(
            os_pages_around((struct range){start, start + head_bytes + exact_mark_bytes(heap)}),
            ADVICE_POPULATE_WRITE);
    return true;
}

void marks_destroy(struct marks *marks)
{
    own_unmap(marks->summary);
    *marks = (struct marks){0};
}

static struct mark_entry entry_for(const struct marks *marks, const struct span *span)
{
    if (span_kind(span) == SPAN_LARGE)
        return (struct mark_entry){.size_and_flags = span->chunks << ENTRY_SIZE_SHIFT |
                                                     ENTRY_LARGE | ENTRY_CAREFUL};
    /* A running program may protect any page that lies wholly in one of its blocks. */
    const struct size_class *class = &size_classes[span->size_class];
    bool careful = (marks->attached && class->slot_bytes > os_page_bytes()) ||
                   (marks->shared && class->slot_bytes >= SPARSE_FROM_BYTES);
    return (struct mark_entry){
        .reciprocal = class->reciprocal,
        .size_and_flags =
            class->slot_bytes / GRANULE_BYTES << ENTRY_SIZE_SHIFT | (careful ? ENTRY_CAREFUL : 0),
    };
}

/* Returns the states of its blocks, all ORed together. */
static uint64_t whiten_span(const struct span *span, _Atomic uint8_t *span_marks)
{
    _Static_assert(SLOT_LIVE_BIT >> 7 == MARK_WHITE, "a shift turns states into marks");
    if (span_kind(span) == SPAN_LARGE) {
        uint8_t state = state_load(span->states);
        state_store(span_marks, state >> 7);
        return state;
    }
    uint64_t all = 0;
    const slot_state *states = span->states;
    for (size_t i = 0, slots = size_classes[span->size_class].slots; i < slots; i += 8) {
        uint64_t eight = eight_load(states + i);
        eight_store(span_marks + i, eight >> 7 & EACH_BYTE(MARK_WHITE));
        all |= eight;
    }
    return all;
}

bool marks_whiten(struct marks *marks, struct heap *heap)
{
    marks->attached = heap_layout_is_held(heap) ? heap : NULL;
    size_t line = 1, count = marks_chunk_count(marks);
    uint64_t all_states = 0;
    for (size_t chunk = 0, step; chunk < count; chunk += step) {
        struct span *span = &heap->spans[chunk];
        enum span_kind kind = span_kind(span);
        step = 1;
        if (kind < SPAN_SLOTS ||
            (marks_skip(marks, &heap->spans[span->first]) && !(span->shelving & CHUNK_KEEPS)))
            continue;
        struct lock *lock =
            kind == SPAN_LARGE ? &heap->chunks.lock : &heap->arenas[span->arena].lock;
        if (marks->attached)
            lock_acquire(lock);
        /* A span that fails this test is younger than the cycle. */
        if (span_kind(span) == kind && span->first == chunk && chunk + span->chunks <= count) {
            struct mark_entry entry = entry_for(marks, span);
            if (span->type >= TYPE_POINTER_FREE)
                entry.size_and_flags |= ENTRY_TYPED | ENTRY_CAREFUL;
            entry.first_chunk = (uint32_t)chunk;
            entry.first_line = (uint32_t)line;
            for (step = 0; step < span->chunks; step++)
                marks->entries[chunk + step] = entry;
            if (!type_is_manual(&heap->types, span->type))
                all_states |= whiten_span(span, entry_marks(marks, &entry));
            if (marks->attached)
                atomic_store_explicit(&span->marks, entry_marks(marks, &entry),
                                      memory_order_relaxed);
            line += span_slot_count(span) / STATE_LINE_BYTES + 1;
        }
        if (marks->attached)
            lock_release(lock);
    }
    return all_states & EACH_BYTE(SLOT_KEPT);
}

void marks_detach(struct marks *marks, struct heap *heap)
{
    if (!marks->attached)
        return;
    for (size_t chunk = 0; chunk < marks_chunk_count(marks); chunk++)
        if (atomic_load_explicit(&heap->spans[chunk].marks, memory_order_relaxed))
            atomic_store_explicit(&heap->spans[chunk].marks, NULL, memory_order_relaxed);
    /* Whoever read one of those pointers did so under one of these locks. */
    for (unsigned i = 0; i <= heap->arena_count; i++) {
        struct lock *lock = i ? &heap->arenas[i - 1].lock : &heap->chunks.lock;
        lock_acquire(lock);
        lock_release(lock);
    }
}

/* Flags the whole of every span that meets the range and has slots of at least this size. */
static void flag_spans(struct marks *marks, struct range range, size_t least_slot_bytes)
{
    range = range_overlap(range, marks->heap);
    size_t count = marks_chunk_count(marks);
    for (uintptr_t at = align_down(range.start, CHUNK_BYTES); at < range.end; at += CHUNK_BYTES) {
        struct mark_entry entry = marks->entries[(at - marks->heap.start) >> CHUNK_SHIFT];
        if (!entry.first_line || (entry.size_and_flags & ENTRY_FRAGILE) ||
            entry_slot_bytes(&entry) < least_slot_bytes)
            continue;
        for (size_t chunk = entry.first_chunk;
             chunk < count && marks->entries[chunk].first_line == entry.first_line; chunk++)
            marks->entries[chunk].size_and_flags |= ENTRY_CAREFUL | ENTRY_FRAGILE;
    }
}

static void flag_all_in(void *marks, struct range range)
{
    flag_spans(marks, range, 0);
}

void marks_flag_fragile(struct marks *marks, struct world *world)
{
    if (!world->methods->each_fragile(world, flag_all_in, marks))
        flag_spans(marks, marks->heap, os_page_bytes() + 1);
}

void marks_each_white(const struct marks *marks, struct heap *heap, uint8_t state_bits,
                      void (*visit)(void *, const struct slot *), void *argument)
{
    uint8_t wanted = state_bits | SLOT_LIVE_BIT;
    for (size_t chunk = 1; chunk < marks_chunk_count(marks); chunk++) {
        const struct mark_entry *entry = &marks->entries[chunk];
        if (entry->first_chunk != chunk)
            continue;
        const _Atomic uint8_t *span_marks = entry_marks(marks, entry);
        struct span *span = &heap->spans[chunk];
        size_t slots = entry_slot_count(entry);
        /* By [free-is-unmarked], a white mark means that the span is still the same one. */
        if ((state_load(&span->flags) & state_bits) != state_bits ||
            !marks_any_white(span_marks, slots))
            continue;
        const slot_state *states = span->states;
        for (size_t first = 0; first < slots; first += 8) {
            uint64_t white = eight_load(span_marks + first) & EACH_BYTE(MARK_WHITE);
            if (slots > 1 && state_bits)
                white &= eight_load(states + first) >> __builtin_ctz(state_bits);
            for (; white; white &= white - 1) {
                size_t index = first + (size_t)__builtin_ctzll(white) / 8;
                if ((state_load(&states[index]) & wanted) == wanted) {
                    struct slot slot = span_slot(heap, span, index);
                    visit(argument, &slot);
                }
            }
        }
    }
}
