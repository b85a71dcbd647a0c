#include "scan/roots.h"

#include "base/arch.h"
#include "scan/kernel/handed.h"
#include "scan/kernel/roots.h"
#include "scan/memory/shared_file.h"
#include "scan/memory/written.h"
#include "scan/threads/stacks.h"

#include <dlfcn.h>
#include <sys/mman.h>

/* The linker's: the two ends of this library. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

struct listing {
    struct process *process;
    root_fn *visit;
    void *argument;
    int tid;
    uintptr_t last_end;
};

static void visit_registers(void *argument, struct range range)
{
    const struct listing *listing = argument;
    struct root root = {range, ROOT_REGISTERS, .is_copy = true, .tid = listing->tid, .name = ""};
    listing->visit(listing->argument, &root);
}

static void each_register(struct listing *listing)
{
    const struct stopped_world *stopped = &listing->process->stopped;
    for (size_t i = 0; i < stopped->threads.count; i++) {
        listing->tid = stopped->threads.items[i].tid;
        arch_each_register_range(stopped->threads.items[i].context, visit_registers, listing);
        /* It may be the only pointer to thread-local storage that the program allocated. */
        uintptr_t pointer = (uintptr_t)&stopped->threads.items[i].thread_pointer;
        visit_registers(listing, (struct range){pointer, pointer + sizeof pointer});
    }
}

static void visit_part(struct listing *listing, const struct mapping *mapping, struct range part,
                       int tid)
{
    if (part.start >= part.end)
        return;
    struct root root = {part, tid ? ROOT_STACK : ROOT_MAPPING, .tid = tid, .name = mapping->name};
    /* An unaligned pointer may lie across two mappings, as at the end of .data. */
    if (part.start == listing->last_end && !tid)
        root.range.start -= sizeof(uintptr_t);
    listing->last_end = part.end;
    written_note_root(listing->process, mapping, &root);
    listing->visit(listing->argument, &root);
}

static void claim_as_no_root(void *process, struct range range)
{
    stacks_add_claim(process, range, 0);
}

static void gather_claims(struct process *process, bool with_stacks)
{
    process->claims.count = 0;
    claim_as_no_root(process, (struct range){(uintptr_t)__ehdr_start, (uintptr_t)_end});
    for (size_t i = 0; i < process->own_count; i++)
        claim_as_no_root(process, process->own[i]);
    process->each_heap_range(claim_as_no_root, process);
    if (with_stacks)
        stacks_claim(process);
    array_sort(process->claims.items, process->claims.count, sizeof *process->claims.items);
}

/* Truncating a file takes even the private copies of its pages, from the clone too. Nobody does
 * that to a loaded library. */
static bool changes_in_clone(const struct mapping *mapping)
{
    struct dl_find_object library;
    if (mapping->kind == MAPPING_PRIVATE_FILE)
        return _dl_find_object((void *)mapping->range.start, &library) != 0;
    return mapping->kind == MAPPING_SHARED_MEMORY || mapping->kind == MAPPING_SHARED_FILE;
}

static bool is_listed(const struct mapping *mapping, enum root_scope scope)
{
    if (mapping->kind == MAPPING_DEVICE ||
        (scope != ROOTS_ALL && changes_in_clone(mapping) != (scope == ROOTS_NOT_CLONED)))
        return false;
    return mapping->kind != MAPPING_SHARED_FILE || shared_file_was_writable(mapping);
}

static void each_mapping(struct listing *listing, enum root_scope scope)
{
    const struct process *process = listing->process;
    const struct claim *claim = process->claims.items, *last = claim + process->claims.count;
    for (size_t i = 0; i < process->mappings.list.count; i++) {
        const struct mapping *mapping = &process->mappings.list.items[i];
        struct range rest = mapping->range;
        if (!is_listed(mapping, scope))
            continue;
        for (; claim < last && claim->range.start < rest.end; claim++) {
            struct range claimed = range_overlap(rest, claim->range);
            visit_part(listing, mapping, (struct range){rest.start, claimed.start}, 0);
            if (claim->tid)
                visit_part(listing, mapping, claimed, claim->tid);
            rest.start = claimed.end;
            if (claim->range.end > rest.end)
                break;
        }
        visit_part(listing, mapping, rest, 0);
    }
}

/* Heap blocks too: the clone would see them change, or not at all. */
static void each_uncloned(struct listing *listing)
{
    const struct process *process = listing->process;
    struct root root = {.kind = ROOT_MAPPING, .name = ""};
    for (size_t i = 0; i < process->clone.missing_count; i++) {
        root.range = process->clone.missing[i];
        listing->visit(listing->argument, &root);
    }
    for (size_t i = 0; i < process->mappings.list.count; i++) {
        root.range = range_overlap(process->mappings.list.items[i].range, process->heap);
        if (range_bytes(root.range) && changes_in_clone(&process->mappings.list.items[i]))
            listing->visit(listing->argument, &root);
    }
}

void roots_each(struct world *world, enum root_scope scope, root_fn *visit, void *argument)
{
    struct process *process = process_of(world);
    struct listing listing = {process, visit, argument, 0, 0};
    /* With no page tables to ask, the details spare us most of the libraries. */
    if (scope == ROOTS_ALL && process->pages.pagemap < 0 && process->mappings.from_proc)
        world_fail(world, process_survey(process, true));
    if (scope != ROOTS_CLONED && !world_failure(world)) {
        world_fail(world,
                   kernel_roots_each(&process->stopped, &process->mappings, visit, argument));
        each_register(&listing);
    }
    gather_claims(process, scope != ROOTS_NOT_CLONED);
    if (world_failure(world))
        return;
    each_mapping(&listing, scope);
    if (scope == ROOTS_NOT_CLONED)
        each_uncloned(&listing);
    process->tracking.roots_listed = true;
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

bool roots_each_fragile(struct world *world, range_fn *visit, void *argument)
{
    struct process *process = process_of(world);
    if (!process->mappings.from_proc)
        return false;
    struct fragile_search search = {&process->mappings, visit, argument};
    process->each_heap_range(search_heap_range, &search);
    return !process->heap_has_guards && !handed_has_userfaultfd();
}
