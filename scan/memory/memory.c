#include "scan/memory/memory.h"

#include "base/emulator.h"
#include "base/proc_text.h"
#include "base/task.h"
#include "scan/memory/mapped_files.h"
#include "scan/memory/pagemap.h"
#include "scan/memory/probe.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>

#define PAGEMAP_PATH "/proc/thread-self/pagemap"

/* Lies in a private mapping of our library's file, and is written before it serves as a proof. */
static volatile int known_page = 1;

static enum swap_use measure_swap(uint64_t *free_units)
{
    struct sysinfo system = {0};
    bool told = os_call(SYS_sysinfo, &system) == 0;
    *free_units = system.freeswap;
    if (told && system.freeswap == system.totalswap)
        return SWAP_UNUSED;
    char status[4 * KIB];
    uint64_t kib;
    return os_read_file("/proc/thread-self/status", status, sizeof status) > 0 &&
                   proc_text_field(status, "VmSwap:", 10, &kib) && !kib
               ? SWAP_HAS_OTHERS
               : SWAP_HAS_OURS;
}

/* An imitation of the kernel may have the file, and say that every page is absent. */
static bool shows_known_page(int pagemap)
{
    uint64_t entry = 0;
    os_call(SYS_pread64, pagemap, &entry, sizeof entry,
            (uintptr_t)&known_page / os_page_bytes() * sizeof entry);
    return entry >> 62 || emulator_is_present();
}

static void adopt_pagemap(struct memory *memory, long fd)
{
    known_page = 1;
    memory->pagemap = fd < 0 ? -1 : (int)fd;
    if (fd >= 0 && !shows_known_page((int)fd))
        memory_close(memory);
    memory->can_scan =
        memory->pagemap >= 0 && pagemap_is((int)fd, (uintptr_t)&known_page, PAGES_PRESENT);
}

/* Nothing makes such a page resident, not even mlockall(). */
static bool calls_everything_resident(void)
{
    size_t bytes = os_page_bytes();
    long page = os_call(SYS_mmap, 0, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page < 0)
        return false;
    uint8_t resident = 0;
    os_call(SYS_mincore, page, bytes, &resident);
    os_unmap((struct range){(uintptr_t)page, (uintptr_t)page + bytes});
    return resident & 1;
}

void memory_open(struct memory *memory)
{
    memory->swap = measure_swap(&memory->free_swap_units);
    memory->blind_bytes = 0;
    memory->trusted_private = memory->trusted_shared = false;
    if (memory->pagemap < 0)
        adopt_pagemap(memory, os_open(PAGEMAP_PATH));
    memory->residence_misleads = memory->pagemap < 0 && calls_everything_resident();
}

/* Setting the flag to what it is shows that it can be put back. */
void memory_open_undumpable(struct memory *memory)
{
    if (memory->pagemap >= 0 || os_call(SYS_prctl, PR_GET_DUMPABLE) != 0 ||
        os_call(SYS_prctl, PR_SET_DUMPABLE, 0) != 0 || os_call(SYS_prctl, PR_SET_DUMPABLE, 1) != 0)
        return;
    long fd = os_open(PAGEMAP_PATH);
    os_call(SYS_prctl, PR_SET_DUMPABLE, 0);
    adopt_pagemap(memory, fd);
}

void memory_close(struct memory *memory)
{
    if (memory->pagemap >= 0)
        os_close(memory->pagemap);
    memory->pagemap = -1;
}

/* gVisor counts no private copy of a file's page as anonymous. */
static void check_details(struct mappings *mappings)
{
    const struct mapping *known = mappings_from(mappings, (uintptr_t)&known_page);
    if (known && !known->never_written)
        return;
    for (size_t i = 0; i < mappings->list.count; i++)
        mappings->list.items[i].never_written = false;
}

reason memory_survey(struct memory *memory, bool detailed)
{
    TG_ASSERT(memory_is_frozen(memory));
    struct memory_layout *layout = &memory->layout;
    memory_open(memory);
    memory->untouched.count = 0;
    reason why = mapped_files_load(&layout->mappings, detailed);
    if (!why && !layout->mappings.from_proc)
        why = probe_mappings(&layout->mappings);
    check_details(&layout->mappings);
    layout->own_count = own_ranges(layout->own);
    return why;
}

reason memory_freeze(struct memory *memory, int stopped_tid, bool has_disk_files)
{
    TG_ASSERT(!memory_is_frozen(memory));
    memory->state = MEMORY_FROZEN;
    memory->stopped_tid = stopped_tid;
    memory->has_disk_files = has_disk_files;
    return memory_survey(memory, false);
}

void memory_thaw(struct memory *memory)
{
    TG_ASSERT(memory_is_frozen(memory));
    enum swap_use now = memory->trusted_private || memory->trusted_shared
                            ? measure_swap(&(uint64_t){0})
                            : SWAP_UNUSED;
    if (now == SWAP_HAS_OURS || (now != SWAP_UNUSED && memory->trusted_shared))
        world_fail(memory->world, "memory was swapped out during the cycle");
    /* A thread of the program that drives the cycle must leave no descriptor to be seen. */
    if (!task_is_self())
        memory_close(memory);
    memory->state = MEMORY_CHANGING;
}

struct fragile_search {
    const struct mappings *mappings;
    range_fn *visit;
    void *argument;
};

static void search_heap_range(void *argument, struct range rest)
{
    const struct fragile_search *search = argument;
    const int plain = PROT_READ | PROT_WRITE;
    while (rest.start < rest.end) {
        const struct mapping *mapping = mappings_from(search->mappings, rest.start);
        bool is_hole = !mapping || mapping->range.start > rest.start;
        uintptr_t end = !mapping ? rest.end : is_hole ? mapping->range.start : mapping->range.end;
        struct range part = {rest.start, min_size(end, rest.end)};
        if (is_hole || mapping->kind != MAPPING_ANONYMOUS || (mapping->protection & plain) != plain)
            search->visit(search->argument, part);
        rest.start = part.end;
    }
}

bool memory_each_fragile(const struct memory *memory, range_fn *visit, void *argument)
{
    TG_ASSERT(memory_is_frozen(memory));
    struct fragile_search search = {&memory->layout.mappings, visit, argument};
    if (search.mappings->from_proc)
        memory->each_heap_range(search_heap_range, &search);
    return search.mappings->from_proc;
}
