#include "scan/memory/memory.h"

#include "base/task.h"
#include "scan/memory/pagemap.h"
#include "scan/memory/probe.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

static bool is_swapping(void)
{
    struct sysinfo system;
    return os_call(SYS_sysinfo, &system) != 0 || system.freeswap != system.totalswap;
}

void memory_open(struct memory *memory)
{
    memory->swapping = is_swapping();
    memory->blind_bytes = 0;
    memory->trusted_residence = false;
    if (memory->pagemap >= 0)
        return;
    long fd = os_open("/proc/thread-self/pagemap");
    memory->pagemap = fd < 0 ? -1 : (int)fd;
    memory->can_scan = fd >= 0 && pagemap_is((int)fd, (uintptr_t)&memory->pagemap, PAGES_PRESENT);
}

void memory_close(struct memory *memory)
{
    if (memory->pagemap >= 0)
        os_close(memory->pagemap);
    memory->pagemap = -1;
}

reason memory_survey(struct memory *memory, bool detailed)
{
    TG_ASSERT(memory_is_frozen(memory));
    struct memory_layout *layout = &memory->layout;
    memory_open(memory);
    reason why = mappings_load(&layout->mappings, detailed);
    if (!why && !layout->mappings.from_proc)
        why = probe_mappings(&layout->mappings);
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
    if (memory->trusted_residence && is_swapping())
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
