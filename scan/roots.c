#include "scan/roots.h"

#include "base/arch.h"
#include "scan/code/hidden.h"
#include "scan/kernel/roots.h"
#include "scan/memory/exclusions.h"
#include "scan/memory/mapped_files.h"
#include "scan/memory/pools.h"
#include "scan/memory/shared_file.h"
#include "scan/memory/stripes.h"
#include "scan/memory/written.h"
#include "scan/threads/stacks.h"

#include <sys/mman.h>

/* The linker's: the two ends of this library. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

/* Memory that is no ordinary root. With a tid it is that thread's live stack; otherwise no root. */
struct claim {
    struct range range;
    int tid;
};

static ARRAY_OF(struct claim) claims;

struct listing {
    struct memory *memory;
    enum root_scope scope;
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

static void each_register(struct listing *listing, const struct stopped_world *stopped)
{
    for (size_t i = 0; i < stopped->threads.count; i++) {
        listing->tid = stopped->threads.items[i].tid;
        arch_each_register_range(stopped->threads.items[i].context, visit_registers, listing);
        /* It may be the only pointer to thread-local storage that the program allocated. */
        uintptr_t pointer = (uintptr_t)&stopped->threads.items[i].thread_pointer;
        visit_registers(listing, (struct range){pointer, pointer + sizeof pointer});
        if (listing->tid != listing->memory->unsearched_tid)
            hidden_each(listing->memory, &stopped->threads.items[i], listing->visit,
                        listing->argument);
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
    written_enrol_root(listing->memory, mapping, &root);
    /* The marker cannot have read shared memory while the program ran. */
    if (listing->scope == ROOTS_WRITTEN &&
        (mapping->kind != MAPPING_SHARED_MEMORY || pools_cover(listing->memory, mapping)))
        written_trim_root(listing->memory, &root, listing->visit, listing->argument);
    else
        listing->visit(listing->argument, &root);
}

static void add_claim(void *world, struct range range, int tid)
{
    if (range.start < range.end && !array_push(&claims, (struct claim){range, tid}))
        world_fail(world, "no memory is left for the list of roots");
}

static void claim_as_no_root(void *world, struct range range)
{
    add_claim(world, range, 0);
}

static void gather_claims(struct memory *memory, const struct stopped_world *stopped,
                          bool with_stacks)
{
    claims.count = 0;
    claim_as_no_root(memory->world, (struct range){(uintptr_t)__ehdr_start, (uintptr_t)_end});
    for (size_t i = 0; i < memory->layout.own_count; i++)
        claim_as_no_root(memory->world, memory->layout.own[i]);
    memory->each_heap_range(claim_as_no_root, memory->world);
    exclusions_each_range(claim_as_no_root, memory->world);
    if (with_stacks)
        stacks_each_part(stopped, &memory->layout.mappings, add_claim, memory->world);
    array_sort(claims.items, claims.count, sizeof *claims.items);
}

static bool changes_in_clone(const struct mappings *mappings, const struct mapping *mapping)
{
    if (mapping->kind == MAPPING_PRIVATE_FILE)
        return mapped_files_may_shrink(mappings, mapping);
    return mapping->kind == MAPPING_SHARED_MEMORY || mapping->kind == MAPPING_SHARED_FILE;
}

static bool is_listed(const struct mappings *mappings, const struct mapping *mapping,
                      enum root_scope scope)
{
    if (mapping->kind == MAPPING_DEVICE || exclusions_cover(mapping) ||
        ((scope == ROOTS_CLONED || scope == ROOTS_NOT_CLONED) &&
         changes_in_clone(mappings, mapping) != (scope == ROOTS_NOT_CLONED)))
        return false;
    return mapping->kind != MAPPING_SHARED_FILE || shared_file_was_writable(mapping);
}

static void each_mapping(struct listing *listing, const struct mappings *mappings)
{
    const struct claim *claim = claims.items, *last = claim + claims.count;
    for (size_t i = 0; i < mappings->list.count; i++) {
        const struct mapping *mapping = &mappings->list.items[i];
        struct range rest = mapping->range;
        bool is_read_only = mapping->kind != MAPPING_UNKNOWN && !(mapping->protection & PROT_WRITE);
        if ((is_read_only && listing->memory->roots_are_writable) ||
            !is_listed(mappings, mapping, listing->scope))
            continue;
        pools_visit_copies(listing->memory, mapping, listing->visit, listing->argument);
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
static void each_uncloned(struct listing *listing, const struct mappings *mappings)
{
    const struct memory *memory = listing->memory;
    struct root root = {.kind = ROOT_MAPPING, .name = ""};
    for (size_t i = 0; i < memory->clone.missing_count; i++) {
        root.range = memory->clone.missing[i];
        listing->visit(listing->argument, &root);
    }
    for (size_t i = 0; i < mappings->list.count; i++) {
        root.range = range_overlap(mappings->list.items[i].range, memory->heap);
        if (range_bytes(root.range) && changes_in_clone(mappings, &mappings->list.items[i]) &&
            !(memory->is_shelved && memory->is_shelved(root.range.start)))
            listing->visit(listing->argument, &root);
    }
}

void roots_each(struct memory *memory, const struct stopped_world *stopped, enum root_scope scope,
                root_fn *visit, void *argument)
{
    TG_ASSERT(memory_is_frozen(memory));
    struct world *world = memory->world;
    const struct mappings *mappings = &memory->layout.mappings;
    struct listing listing = {memory, scope, visit, argument, 0, 0};
    /* With no page tables to ask, the details spare us most of the libraries. Under gVisor
     * they spare us what a clone will lack, which may be a large reservation. */
    if ((scope == ROOTS_ALL || (scope == ROOTS_NOT_CLONED && memory->residence_misleads)) &&
        memory->pagemap < 0 && mappings->from_proc)
        world_fail(world, stripes_survey(memory));
    if (scope != ROOTS_CLONED && !world_failure(world)) {
        if (!memory->roots_are_writable)
            world_fail(world, kernel_roots_each(stopped, mappings, visit, argument));
        each_register(&listing, stopped);
    }
    gather_claims(memory, stopped, scope != ROOTS_NOT_CLONED);
    if (world_failure(world))
        return;
    each_mapping(&listing, mappings);
    if (scope == ROOTS_NOT_CLONED)
        each_uncloned(&listing, mappings);
    memory->tracking.roots_listed = true;
}
