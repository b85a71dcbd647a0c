#include "scan/memory/pages.h"

#define UNTOLD "the kernel would not say which pages are in use"
#define MOST_BLIND_BYTES (512 * MIB)
enum { BATCH_PAGES = 4096 };

bool pages_may_read_blind(struct memory *memory, size_t bytes)
{
    if (atomic_fetch_add(&memory->blind_bytes, bytes) + bytes <= MOST_BLIND_BYTES)
        return true;
    world_fail(memory->world, "too much mapped memory is on disk, or may be");
    return false;
}

enum page_state { UNTOUCHED, ELSEWHERE = PAGES_SWAPPED, PRESENT = PAGES_PRESENT };

enum { IS_UNSHARED = 56, OF_FILE = 61, IS_SWAPPED = 62, IS_PRESENT = 63 };

static bool read_entries(int pagemap, uintptr_t start, uint64_t *entries, size_t count)
{
    return os_call(SYS_pread64, pagemap, entries, count * sizeof *entries,
                   start / os_page_bytes() * sizeof *entries) == (long)(count * sizeof *entries);
}

/* Before Linux 6.7. */
static bool states_from_pagemap(int pagemap, bool with_files, uintptr_t start, uint8_t *states,
                                size_t count)
{
    uint64_t entries[BATCH_PAGES];
    if (!read_entries(pagemap, start, entries, count))
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = !with_files && (entries[i] >> OF_FILE & 1) ? UNTOUCHED
                    : entries[i] >> IS_PRESENT                 ? PRESENT
                    : entries[i] >> IS_SWAPPED & 1             ? ELSEWHERE
                                                               : UNTOUCHED;
    return true;
}

static bool states_from_residence(uintptr_t start, uint8_t *states, size_t count)
{
    if (os_call(SYS_mincore, start, count * os_page_bytes(), states) != 0)
        return false;
    /* Residence in the page cache is no promise about this mapping, nor about a guard region. */
    for (size_t i = 0; i < count; i++)
        states[i] = states[i] & 1 ? ELSEWHERE : UNTOUCHED;
    return true;
}

/* With a pagemap of -1 it goes by residence. */
static bool walk_states(int pagemap, bool with_files, struct range range, page_run_fn *visit,
                        void *argument)
{
    uint8_t states[BATCH_PAGES];
    size_t page = os_page_bytes();
    for (uintptr_t at = range.start; at < range.end; at += BATCH_PAGES * page) {
        size_t count = min_size((range.end - at) / page, BATCH_PAGES);
        if (!(pagemap >= 0 ? states_from_pagemap(pagemap, with_files, at, states, count)
                           : states_from_residence(at, states, count)))
            return false;
        for (size_t first = 0, end; first < count; first = end) {
            for (end = first + 1; end < count && states[end] == states[first];)
                end++;
            if (states[first] != UNTOUCHED)
                visit(argument, (struct range){at + first * page, at + end * page}, states[first]);
        }
    }
    return true;
}

static bool residence_tells(const struct memory *memory, const struct mapping *mapping)
{
    bool may_be_shared = mapping->kind == MAPPING_SHARED_MEMORY || mapping->kind == MAPPING_UNKNOWN;
    /* For huge pages it speaks of our own page tables alone, which a fork does not copy. */
    if (memory->residence_misleads ||
        memory->swap >= (may_be_shared ? SWAP_HAS_OTHERS : SWAP_HAS_OURS) ||
        mapping->kind == MAPPING_SHARED_FILE || mapping->is_huge)
        return false;
    /* systemd's @system-service lacks the call. */
    return (mapping->kind != MAPPING_UNKNOWN || !memory->has_disk_files) &&
           os_call(SYS_mincore, 0, 0, NULL) == 0;
}

static void walk_between(const range_list *untouched, struct range range, page_run_fn *visit,
                         void *argument)
{
    const struct range *items = untouched->items;
    size_t i = array_search(items, untouched->count, sizeof *items, range.start);
    for (i -= i > 0; i < untouched->count && items[i].start < range.end; i++) {
        if (items[i].start > range.start)
            visit(argument, (struct range){range.start, items[i].start}, ELSEWHERE);
        range.start = max_size(range.start, items[i].end);
    }
    if (range.start < range.end)
        visit(argument, range, ELSEWHERE);
}

void pages_each_touched(struct memory *memory, const struct mapping *mapping, struct range range,
                        page_run_fn *visit, void *argument)
{
    static const struct page_query written_privately = {
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .none_of = PAGES_OF_FILE | PAGES_ZERO,
        .reported = PAGES_PRESENT,
    };
    int pagemap = memory->pagemap;
    bool is_private =
        !mapping || mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_PRIVATE_FILE;
    bool done = true;
    if (is_private && pagemap >= 0 && memory->can_scan) {
        done = pagemap_scan(pagemap, range, written_privately, visit, argument);
    } else if (!mapping) {
        done = false;
    } else if (is_private && mapping->never_written) {
        return;
    } else if (is_private && memory->untouched.count) {
        walk_between(&memory->untouched, range, visit, argument);
    } else if (is_private && pagemap >= 0 &&
               (range_bytes(mapping->range) < GIB || !residence_tells(memory, mapping))) {
        /* It takes 25 times as long as residence over memory that was never touched. */
        done = walk_states(pagemap, false, range, visit, argument);
    } else if (residence_tells(memory, mapping)) {
        *(is_private ? &memory->trusted_private : &memory->trusted_shared) = true;
        done = walk_states(-1, true, range, visit, argument);
    } else if ((mapping->kind == MAPPING_ANONYMOUS && (range_bytes(mapping->range) <= 2 * GIB ||
                                                       range_holds(memory->heap, range.start))) ||
               mapping->is_huge || pages_may_read_blind(memory, range_bytes(range))) {
        /* Untouched anonymous memory reads as the one shared page of zeros, which costs little.
         * Huge pages were set aside when they were mapped. */
        visit(argument, range, ELSEWHERE);
    }
    if (!done)
        world_fail(memory->world, UNTOLD);
}

void pages_each_unshared(const struct memory *memory, struct range range, range_fn *visit,
                         void *argument)
{
    uint64_t entries[BATCH_PAGES];
    size_t page = os_page_bytes();
    for (uintptr_t at = range.start; at < range.end;) {
        size_t count = min_size((range.end - at) / page, BATCH_PAGES);
        if (memory->pagemap < 0 || !read_entries(memory->pagemap, at, entries, count))
            return;
        for (size_t i = 0; i < count; i++, at += page)
            if (entries[i] >> IS_UNSHARED & 1)
                visit(argument, (struct range){at, at + page});
    }
}

void pages_each_mapped(struct memory *memory, struct range range, page_run_fn *visit,
                       void *argument)
{
    static const struct page_query mapped = {.any_of = PAGES_PRESENT | PAGES_SWAPPED,
                                             .reported = PAGES_PRESENT};
    if (memory->pagemap < 0 ||
        !(memory->can_scan ? pagemap_scan(memory->pagemap, range, mapped, visit, argument)
                           : walk_states(memory->pagemap, true, range, visit, argument)))
        world_fail(memory->world, UNTOLD);
}
