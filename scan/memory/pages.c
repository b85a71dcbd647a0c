#include "scan/memory/pages.h"

#include "scan/kernel/handed.h"
#include "scan/memory/pagemap.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#define MOST_BLIND_BYTES (512 * MIB)
enum { BATCH_PAGES = 4096 };

struct walk {
    touched_fn *visit;
    void *argument;
};

static bool is_swapping(void)
{
    struct sysinfo system;
    return os_call(SYS_sysinfo, &system) != 0 || system.freeswap != system.totalswap;
}

static void ignore_run(void *argument, struct range run, uint64_t categories)
{
    (void)argument, (void)run, (void)categories;
}

void pages_open(struct process *process)
{
    process->pages.swapping = is_swapping();
    process->pages.blind_bytes = 0;
    process->pages.trusted_residence = false;
    if (process->pages.pagemap >= 0)
        return;
    long fd = os_open("/proc/thread-self/pagemap");
    process->pages.pagemap = fd < 0 ? -1 : (int)fd;
    uintptr_t page = align_down((uintptr_t)process, os_page_bytes());
    process->pages.can_scan =
        fd >= 0 && pagemap_scan((int)fd, (struct range){page, page + os_page_bytes()},
                                (struct page_query){.any_of = PAGES_PRESENT}, ignore_run, NULL);
}

void pages_close(struct process *process)
{
    if (process->pages.pagemap >= 0)
        os_close(process->pages.pagemap);
    process->pages.pagemap = -1;
}

void pages_confirm(struct process *process)
{
    if (process->pages.trusted_residence && is_swapping())
        world_fail(&process->world, "memory was swapped out during the cycle");
}

bool pages_may_read_blind(struct process *process, size_t bytes)
{
    if (atomic_fetch_add(&process->pages.blind_bytes, bytes) + bytes <= MOST_BLIND_BYTES)
        return true;
    world_fail(&process->world, "too much mapped memory is on disk, or may be");
    return false;
}

static void visit_scanned(void *argument, struct range run, uint64_t categories)
{
    const struct walk *walk = argument;
    walk->visit(walk->argument, run, categories & PAGES_PRESENT);
}

enum page_state { UNTOUCHED, PRESENT, ELSEWHERE };

static void visit_states(struct walk walk, uintptr_t start, const uint8_t *states, size_t count)
{
    size_t page = os_page_bytes();
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && states[end] == states[first];)
            end++;
        if (states[first] != UNTOUCHED)
            walk.visit(walk.argument, (struct range){start + first * page, start + end * page},
                       states[first] == PRESENT);
    }
}

/* Before Linux 6.7. */
static bool states_from_pagemap(int pagemap, uintptr_t start, uint8_t *states, size_t count)
{
    enum { OF_FILE = 61, IS_SWAPPED = 62, IS_PRESENT = 63 };
    uint64_t entries[BATCH_PAGES];
    if (os_call(SYS_pread64, pagemap, entries, count * sizeof *entries,
                start / os_page_bytes() * sizeof *entries) != (long)(count * sizeof *entries))
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = entries[i] >> OF_FILE & 1      ? UNTOUCHED
                    : entries[i] >> IS_PRESENT     ? PRESENT
                    : entries[i] >> IS_SWAPPED & 1 ? ELSEWHERE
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
static bool walk_states(int pagemap, struct range range, struct walk walk)
{
    uint8_t states[BATCH_PAGES];
    size_t page = os_page_bytes();
    for (uintptr_t at = range.start; at < range.end; at += BATCH_PAGES * page) {
        size_t count = min_size((range.end - at) / page, BATCH_PAGES);
        if (!(pagemap >= 0 ? states_from_pagemap(pagemap, at, states, count)
                           : states_from_residence(at, states, count)))
            return false;
        visit_states(walk, at, states, count);
    }
    return true;
}

static bool residence_tells(const struct process *process, const struct mapping *mapping)
{
    if (process->pages.swapping || mapping->kind == MAPPING_SHARED_FILE)
        return false;
    return mapping->kind != MAPPING_UNKNOWN || !handed_has_shared_file();
}

void pages_each_touched(struct process *process, const struct mapping *mapping, struct range range,
                        touched_fn *visit, void *argument)
{
    static const struct page_query written_privately = {
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .none_of = PAGES_OF_FILE | PAGES_ZERO,
        .reported = PAGES_PRESENT,
    };
    struct walk walk = {visit, argument};
    int pagemap = process->pages.pagemap;
    bool is_private =
        !mapping || mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_PRIVATE_FILE;
    bool done = true;
    if (is_private && pagemap >= 0 && process->pages.can_scan) {
        done = pagemap_scan(pagemap, range, written_privately, visit_scanned, &walk);
    } else if (!mapping) {
        done = false;
    } else if (is_private && mapping->never_written) {
        return;
    } else if (is_private && pagemap >= 0 &&
               (range_bytes(mapping->range) < GIB || !residence_tells(process, mapping))) {
        /* It takes 25 times as long as residence over memory that was never touched. */
        done = walk_states(pagemap, range, walk);
    } else if (residence_tells(process, mapping)) {
        process->pages.trusted_residence = true;
        done = walk_states(-1, range, walk);
    } else if ((mapping->kind == MAPPING_ANONYMOUS && range_bytes(mapping->range) <= 2 * GIB) ||
               pages_may_read_blind(process, range_bytes(range))) {
        /* Untouched anonymous memory reads as the one shared page of zeros, which costs little. */
        visit(argument, range, false);
    }
    if (!done)
        world_fail(&process->world, "the kernel would not say which pages are in use");
}
