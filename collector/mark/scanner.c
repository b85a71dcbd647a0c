#include "collector/mark/scanner.h"

#include "collector/mark/filter_x86_64.h"
#include "collector/mark/noise.h"

enum {
    /* With less work than this in sight, no block waits: its span would gather no others. */
    PLENTY_ITEMS = 64,
    LARGEST_WAITING_BYTES = 512,
    RUN_AHEAD_BYTES = 4096,
};

static ALWAYS_INLINE bool claim(_Atomic uint8_t *mark, uint8_t colour)
{
    if (state_load(mark) != MARK_WHITE)
        return false;
    state_store(mark, colour);
    return true;
}

/* By a hash, since the spans of a regular structure lie at regular distances. */
static ALWAYS_INLINE uint32_t *open_entry(struct worker *worker, size_t chunk)
{
    return &worker->open[(uint32_t)chunk * 0x9e3779b1 / (UINT32_MAX / OPEN_SPANS + 1)];
}

static ALWAYS_INLINE bool has_plenty(const struct worker *worker, size_t items)
{
    return items + backlog_count(&worker->backlog) >= PLENTY_ITEMS;
}

/* Returns the new tail of the queue, as the others here do. */
static NOINLINE struct grey *push_flagged(struct worker *worker, struct grey *tail,
                                          const struct mark_entry *entry, size_t index)
{
    size_t bytes = entry_slot_bytes(entry);
    uintptr_t span = worker->marker->marks->heap.start + (size_t)entry->first_chunk * CHUNK_BYTES;
    struct grey block = {span + index * bytes, bytes};
    if (entry->size_and_flags & ENTRY_TYPED) {
        if (worker->marker->spans[entry->first_chunk].type != TYPE_POINTER_FREE)
            worker_push_traced(worker, block);
        return tail;
    }
    bool holds_page =
        range_bytes(os_pages_within((struct range){block.start, block.start + bytes}));
    if (holds_page || (entry->size_and_flags & ENTRY_FRAGILE))
        worker_push_careful(worker, block);
    else
        *tail++ = block;
    return tail;
}

static ALWAYS_INLINE void prefetch_scattered_marks(const struct marks *marks,
                                                   const uintptr_t *found, size_t count)
{
    if (count < BATCH_ITEMS / 2 || (found[count / 2] ^ found[count / 2 + 1]) < CHUNK_BYTES)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(marks_find(marks, marks->heap.start + found[i]));
}

/* Greys the white blocks among the candidates. Those in a row often share their span. */
static ALWAYS_INLINE struct grey *shade(struct worker *worker, const struct marks *marks,
                                        struct grey *tail, const uintptr_t *end, bool may_wait)
{
    _Static_assert(1 << ENTRY_SIZE_SHIFT == GRANULE_BYTES, "with no flags, a size in bytes");
    prefetch_scattered_marks(marks, worker->found, (size_t)(end - worker->found));
    for (const uintptr_t *found = worker->found; found < end;) {
        size_t chunk = *found >> CHUNK_SHIFT, offset = *found;
        const struct mark_entry *entry = &marks->entries[chunk];
        size_t span = (size_t)entry->first_chunk * CHUNK_BYTES, size = entry->size_and_flags;
        uint32_t reciprocal = entry->reciprocal;
        _Atomic uint8_t *span_marks = entry_marks(marks, entry);
        if (UNLIKELY(size & ENTRY_CAREFUL)) {
            size_t index = size_class_index(reciprocal, *found++ - span);
            if (claim(span_marks + index, MARK_MARKED))
                tail = push_flagged(worker, tail, entry, index);
        } else if (*open_entry(worker, chunk) == chunk || !may_wait ||
                   size > LARGEST_WAITING_BYTES) {
            uintptr_t start = marks->heap.start + span;
            do {
                size_t index = size_class_index(reciprocal, offset - span);
                if (claim(span_marks + index, MARK_MARKED)) {
                    __builtin_prefetch((const void *)(start + index * size));
                    *tail++ = (struct grey){start + index * size, size};
                }
            } while (++found < end && (offset = *found) >> CHUNK_SHIFT == chunk);
        } else {
            uint64_t lines = 0;
            do {
                size_t index = size_class_index(reciprocal, offset - span);
                if (claim(span_marks + index, MARK_WAITING))
                    lines |= (uint64_t)1 << index / STATE_LINE_BYTES;
            } while (++found < end && (offset = *found) >> CHUNK_SHIFT == chunk);
            if (lines)
                backlog_add(&worker->backlog, chunk, lines);
        }
    }
    return tail;
}

static ALWAYS_INLINE void prefetch_next_marks(const struct backlog *backlog,
                                              const struct marks *marks)
{
    size_t chunk = backlog_peek(backlog, 2);
    const _Atomic uint8_t *span_marks = entry_marks(marks, &marks->entries[chunk]);
    for (uint64_t lines = backlog->lines[chunk]; lines; lines &= lines - 1)
        __builtin_prefetch(span_marks + (size_t)__builtin_ctzll(lines) * STATE_LINE_BYTES);
}

/* Pushes the waiting blocks of the backlog's next span, neighbours as one item. */
static ALWAYS_INLINE struct grey *open_span(struct worker *worker, const struct marks *marks,
                                            struct grey *tail)
{
    size_t chunk;
    uint64_t lines = backlog_take(&worker->backlog, &chunk);
    const struct mark_entry *entry = &marks->entries[chunk];
    size_t size = entry_slot_bytes(entry);
    struct grey *pushed = tail;
    prefetch_next_marks(&worker->backlog, marks);
    *open_entry(worker, chunk) = (uint32_t)chunk;
    for (; lines; lines &= lines - 1) {
        size_t first = (size_t)__builtin_ctzll(lines) * STATE_LINE_BYTES;
        _Atomic uint8_t *line = entry_marks(marks, entry) + first;
        uintptr_t start = marks->heap.start + chunk * CHUNK_BYTES + first * size;
        for (uint64_t waiting = line_test(line, MARK_WAITING); waiting;) {
            size_t index = (size_t)__builtin_ctzll(waiting), count = 0;
            uint64_t rest = waiting & (waiting + ((uint64_t)1 << index));
            for (; waiting != rest; waiting &= waiting - 1)
                state_store(line + index + count++, MARK_MARKED);
            struct grey run = {start + index * size, count * size};
            /* The span may have been flagged in a stop while it waited. */
            if (UNLIKELY(entry->size_and_flags & ENTRY_CAREFUL)) {
                worker_push_careful(worker, run);
            } else {
                *tail++ = run;
            }
        }
    }
    for (struct grey *low = pushed, *high = tail - 1; worker->runs_fall && low < high;) {
        struct grey swapped = *low;
        *low++ = *high;
        *high-- = swapped;
    }
    return tail;
}

/* What a batch has found so far. */
struct batch {
    uintptr_t *found;
    size_t bytes;
};

/* A structure that was built in one go lies in a row. So once a block points to its neighbour, this
 * goes on from slot to slot for as long as they are reached. No address then depends on a load, so
 * the CPU can run ahead, even along a list. The block's candidates start at `from`. */
static ALWAYS_INLINE struct batch follow_run(struct worker *worker, const struct marks *marks,
                                             const struct filter *filter, filter_scan_fn *scan,
                                             uintptr_t block, uintptr_t later_block, bool falls,
                                             uintptr_t *from, struct batch batch)
{
    size_t chunk = (block - filter->base) >> CHUNK_SHIFT, span = chunk * CHUNK_BYTES;
    if (chunk >= marks_chunk_count(marks))
        return batch;
    const struct mark_entry *entry = &marks->entries[chunk];
    size_t size = entry->size_and_flags;
    if (size - 1 >= LARGEST_WAITING_BYTES || (size & ENTRY_CAREFUL))
        return batch;
    uint32_t reciprocal = entry->reciprocal;
    size_t index = size_class_index(reciprocal, block % CHUNK_BYTES);
    _Atomic uint8_t *span_marks = entry_marks(marks, entry), *mark = span_marks + index;
    const uint8_t *slot = (const uint8_t *)(filter->base + span + index * size);
    ptrdiff_t step = falls ? -1 : 1;
    uint64_t lines = 0;
    /* A short run prefetches its likeness at a later item, and a long one its own way ahead. */
    uintptr_t ahead = later_block - block;
    size_t long_at_bytes = batch.bytes + RUN_AHEAD_BYTES / 2;
    worker->runs_fall = falls;
    for (;;) {
        uintptr_t *end = batch.found;
        for (batch.found = from; from < end; from++) {
            if (*from - span >= CHUNK_BYTES) {
                *batch.found++ = *from;
                continue;
            }
            index = size_class_index(reciprocal, *from - span);
            if (claim(span_marks + index, MARK_WAITING))
                lines |= (uint64_t)1 << index / STATE_LINE_BYTES;
        }
        /* [marks-are-fenced] */
        mark += step;
        if (state_load(mark) != MARK_WAITING || batch.found > worker->found + SLICE_BYTES / 8)
            break;
        state_store(mark, MARK_MARKED);
        slot += step * (ptrdiff_t)size;
        if (batch.bytes >= long_at_bytes)
            ahead = (uintptr_t)(step * RUN_AHEAD_BYTES);
        __builtin_prefetch((const void *)((uintptr_t)slot + ahead));
        __builtin_prefetch(mark + step * 2 * STATE_LINE_BYTES);
        batch.found = scan(filter, slot, size, from = batch.found);
        batch.bytes += size;
    }
    if (lines)
        backlog_add(&worker->backlog, chunk, lines);
    return batch;
}

static ALWAYS_INLINE bool is_neighbour(uintptr_t candidate, uintptr_t offset, size_t bytes)
{
    return candidate - (offset - bytes) < bytes || candidate - (offset + bytes) < bytes;
}

static ALWAYS_INLINE void scan_queue(struct worker *worker, bool with_backlog, filter_scan_fn *scan)
{
    const struct filter filter = worker->marker->filter;
    const struct marks marks = *worker->marker->marks;
    struct grey *head = worker->head, *tail = worker->tail;
    const struct grey *last_head = head + SLIDE_ITEMS;
    size_t scanned_bytes = worker->scanned_bytes;
    do {
        while (with_backlog && tail < head + 2 * BATCH_ITEMS && backlog_count(&worker->backlog))
            tail = open_span(worker, &marks, tail);
        if (head == tail)
            break;
        const struct grey *end = head + min_size((size_t)(tail - head), BATCH_ITEMS);
        struct batch batch = {worker->found, 0};
        do {
            __builtin_prefetch((const void *)head[BATCH_ITEMS].start);
            struct grey grey = *head++;
            if (UNLIKELY(grey.bytes > SLICE_BYTES)) {
                /* The rest stays long enough to be sifted. */
                size_t advance =
                    min_size(SLICE_BYTES - OVERLAP_BYTES,
                             align_down(grey.bytes - NOISE_LEAST_BYTES, OVERLAP_BYTES));
                *--head = (struct grey){grey.start + advance, grey.bytes - advance};
                grey.bytes = advance + OVERLAP_BYTES;
            }
            uintptr_t *from = batch.found, offset = grey.start - filter.base;
            batch.found = scan(&filter, (const uint8_t *)grey.start, grey.bytes, from);
            batch.found = noise_sift_if_due(worker->marker, grey.start, (const uint8_t *)grey.start,
                                            grey.bytes, from, batch.found);
            batch.bytes += grey.bytes;
            uintptr_t near = is_neighbour(*from, offset, grey.bytes)
                                 ? *from
                                 : batch.found[-(batch.found > from)];
            if (is_neighbour(near, offset, grey.bytes) & (batch.found > from))
                batch = follow_run(worker, &marks, &filter, scan, grey.start, head[3].start,
                                   near < offset, from, batch);
        } while (head < end && batch.bytes < SLICE_BYTES);
        scanned_bytes += batch.bytes;
        size_t in_sight = (size_t)(tail - head) + (size_t)(batch.found - worker->found);
        tail = shade(worker, &marks, tail, batch.found, has_plenty(worker, in_sight));
    } while (tail < head + SPILL_ITEMS && head < last_head &&
             scanned_bytes < worker->clock_at_bytes);
    worker->head = head;
    worker->tail = tail;
    worker->scanned_bytes = scanned_bytes;
}

static ALWAYS_INLINE void scan_bytes(struct worker *worker, uintptr_t address, const uint8_t *bytes,
                                     size_t count, filter_scan_fn *scan)
{
    const struct filter filter = worker->marker->filter;
    const struct marks marks = *worker->marker->marks;
    uintptr_t *found = scan(&filter, bytes, count, worker->found);
    found = noise_sift_if_due(worker->marker, address, bytes, count, worker->found, found);
    worker->tail = shade(worker, &marks, worker->tail, found,
                         has_plenty(worker, (size_t)(found - worker->found)));
}

#define TARGET_PORTABLE
#define SCANNER(name, NAME) \
    TARGET_##NAME __attribute__((flatten)) static void scan_queue_##name(struct worker *worker, \
                                                                         bool with_backlog) \
    { \
        scan_queue(worker, with_backlog, filter_scan_##name); \
    } \
    TARGET_##NAME __attribute__((flatten)) static void scan_bytes_##name( \
        struct worker *worker, uintptr_t address, const uint8_t *bytes, size_t count) \
    { \
        scan_bytes(worker, address, bytes, count, filter_scan_##name); \
    }

SCANNER(portable, PORTABLE)
SCANNER(avx2, AVX2)
SCANNER(avx512, AVX512)

__attribute__((flatten)) void scanner_scan_words(struct worker *worker, bool with_backlog)
{
    scan_queue(worker, with_backlog, filter_scan_words);
}

const struct scanner scanners[] = {
    [VECTORS_NONE] = {scan_queue_portable, scan_bytes_portable},
    [VECTORS_AVX2] = {scan_queue_avx2, scan_bytes_avx2},
    [VECTORS_AVX512] = {scan_queue_avx512, scan_bytes_avx512},
};
