/*
 * The file is read twice, first for the blocks and then for the edges, so that an edge is never
 * held as an 8-byte address while its target is still to come.
 */
#include "report/snapshot/graph.h"

#include <stdlib.h>
#include <string.h>

#include "report/snapshot/records.h"
#include "report/support/text.h"
#include "report/symbols/symbols.h"

enum { BATCH_ENTRIES = 128, ROOTS_PER_SHRINK = 1 << 18 };

#define RESIZE(array, item_count) \
    ((array).capacity = (item_count) + 1, \
     (array).items = \
         memory_checked(reallocarray((array).items, (array).capacity, ARRAY_ITEM_BYTES(array))))

static const uint64_t address_limit = (uint64_t)1 << 57;
static const size_t count_limit = ((size_t)1 << 30) - 2; /* of nodes, and of edges and roots */

struct root_edge {
    uint32_t holder;
    uint32_t target;
};

struct frame_root {
    size_t index; /* among the roots */
    uint64_t depth;
};

struct loader {
    struct graph *graph;
    struct snapshot_block block; /* the latest */
    uint64_t block_end;
    uint64_t shape_key[5];
    const uint32_t *shape_index; /* for shape_key */
    struct table frame_roots;    /* thread and block to struct frame_root */

    /* Bucket i covers 1 << bucket_shift bytes, and its blocks start at buckets[i]. */
    uint32_t *buckets;
    unsigned bucket_shift;

    ARRAY(struct root_edge) roots;
    ARRAY(uint64_t) root_addresses;
};

/* An entry of a HEAP record. */
struct heap_entry {
    bool is_block;
    uint64_t target; /* 0 for a block */
    uint64_t offset;
};

/* A block is decoded over `block`, the one before it. */
static inline struct heap_entry next_entry(struct record *record, struct snapshot_block *block)
{
    uint64_t head = record_number(record);
    if (head & 1) {
        uint64_t distance = head & 2 ? ~(head >> 2) : head >> 2;
        return (struct heap_entry){false, block->address + distance, record_number(record)};
    }
    block->address += head >> 1;
    block->flags = record_number(record);
    block->slot_bytes = record_number(record);
    block->requested_bytes =
        block->flags & SNAPSHOT_BLOCK_REQUESTED ? record_number(record) : block->slot_bytes;
    block->site = block->flags & SNAPSHOT_BLOCK_SITE ? record_number(record) : 0;
    block->weight_bytes = block->flags & SNAPSHOT_BLOCK_WEIGHT ? record_number(record) : 0;
    return (struct heap_entry){.is_block = true};
}

static bool allocated_by_loader(const struct snapshot *snapshot, const struct site *site)
{
    if (!site || site->frame_count == 0)
        return false;
    const struct module *module =
        symbols_module(snapshot, site->frames[0].module, site->frames[0].return_address);
    return module && (module->flags & SNAPSHOT_MODULE_LOADER);
}

static struct origin *origin_of(struct graph *graph, const struct snapshot_block *block,
                                uint64_t vtable)
{
    uint64_t key[] = {block->site, block->weight_bytes, block->flags & SNAPSHOT_BLOCK_IGNORED,
                      vtable};
    bool added;
    struct origin *origin = table_get(&graph->origins, key, sizeof key, sizeof *origin, &added);
    if (added) {
        origin->index = (uint32_t)(graph->origins.values.count - 1);
        origin->site = snapshot_site(graph->snapshot, block->site);
        origin->weight_bytes = block->weight_bytes;
        origin->vtable = symbols_vtable(graph->snapshot, vtable);
        origin->class_name = symbols_class(&origin->vtable);
        origin->ignored = block->flags & SNAPSHOT_BLOCK_IGNORED;
        origin->from_loader = allocated_by_loader(graph->snapshot, origin->site);
    }
    return origin;
}

static uint32_t shape_index(struct loader *loader, uint64_t vtable)
{
    const struct snapshot_block *block = &loader->block;
    uint64_t bytes =
        snapshot_is_exact(loader->graph->snapshot) ? block->requested_bytes : block->slot_bytes;
    uint64_t key[] = {bytes, block->site, block->weight_bytes,
                      block->flags & SNAPSHOT_BLOCK_IGNORED, vtable};
    if (loader->shape_index && memcmp(key, loader->shape_key, sizeof key) == 0)
        return *loader->shape_index;

    struct graph *graph = loader->graph;
    bool added;
    uint32_t *index = table_get(&graph->shape_table, key, sizeof key, sizeof *index, &added);
    if (added) {
        *index = (uint32_t)graph->shapes.count;
        ARRAY_APPEND(graph->shapes, (struct shape){bytes, origin_of(graph, block, vtable)});
    }
    memcpy(loader->shape_key, key, sizeof key);
    loader->shape_index = index;
    return *index;
}

static void read_blocks(void *context, struct record *record)
{
    struct loader *loader = context;
    struct graph *graph = loader->graph;
    const struct snapshot_block *block = &loader->block;
    while (record->tag == SNAPSHOT_HEAP && record_has_more(record)) {
        struct heap_entry entry = next_entry(record, &loader->block);
        if (!entry.is_block) {
            record->bad |= graph->addresses.count == 0;
            if ((block->flags & SNAPSHOT_BLOCK_VTABLE) &&
                loader->graph->detail != GRAPH_REACHABILITY && !record->bad)
                graph->shape_indexes.items[graph->addresses.count - 1] =
                    shape_index(loader, entry.target);
            loader->block.flags &= ~(uint64_t)SNAPSHOT_BLOCK_VTABLE;
            continue;
        }
        if (block->address < loader->block_end || block->address >= address_limit ||
            block->slot_bytes == 0 || block->slot_bytes >= address_limit ||
            block->requested_bytes > block->slot_bytes || graph->addresses.count == count_limit) {
            record->bad = true;
            return;
        }
        loader->block_end = block->address + block->slot_bytes;
        ARRAY_APPEND(graph->addresses, block->address);
        ARRAY_APPEND(graph->shape_indexes, shape_index(loader, 0));
    }
}

static void index_addresses(struct loader *loader)
{
    const uint64_t *addresses = loader->graph->addresses.items;
    uint32_t count = loader->graph->block_count;
    if (count == 0)
        return;
    uint64_t span = addresses[count - 1] - addresses[0];
    while (span >> loader->bucket_shift > count / 2)
        loader->bucket_shift++;
    size_t bucket_count = (span >> loader->bucket_shift) + 2;
    loader->buckets = memory_zeroed(bucket_count, sizeof *loader->buckets);
    uint32_t block = 0;
    for (size_t i = 0; i < bucket_count; i++) {
        while (block < count && (addresses[block] - addresses[0]) >> loader->bucket_shift < i)
            block++;
        loader->buckets[i] = block;
    }
}

static inline const uint32_t *bucket_for(const struct loader *loader, uint64_t address)
{
    const uint64_t *addresses = loader->graph->addresses.items;
    if (!loader->buckets || address < addresses[0] ||
        address > addresses[loader->graph->block_count - 1])
        return NULL;
    return &loader->buckets[(address - addresses[0]) >> loader->bucket_shift];
}

static inline uint32_t block_at(const struct loader *loader, uint64_t address)
{
    const uint64_t *addresses = loader->graph->addresses.items;
    const uint32_t *bucket = bucket_for(loader, address);
    if (!bucket)
        return NO_NODE;
    uint32_t block = bucket[0];
    for (uint32_t count = bucket[1] - bucket[0]; count > 1; count -= count / 2)
        block += addresses[block + count / 2] <= address ? count / 2 : 0;
    return addresses[block] == address ? block : NO_NODE;
}

static void add_entry(struct loader *loader, const struct heap_entry *entry)
{
    struct graph *graph = loader->graph;
    if (entry->is_block) {
        ARRAY_APPEND(graph->first_edges, (uint32_t)graph->targets.count);
        return;
    }
    uint32_t target = block_at(loader, entry->target);
    if (target == NO_NODE || target + 1 == graph->first_edges.count)
        return;
    ARRAY_APPEND(graph->targets, target);
    if (loader->graph->detail == GRAPH_OFFSETS)
        ARRAY_APPEND(graph->offsets, entry->offset);
}

/* Finding a target misses the cache twice. In batches the misses overlap. */
static void read_edges(struct loader *loader, struct record *record)
{
    while (record_has_more(record)) {
        struct heap_entry batch[BATCH_ENTRIES];
        size_t count = 0;
        for (; count < BATCH_ENTRIES && record_has_more(record); count++) {
            batch[count] = next_entry(record, &loader->block);
            __builtin_prefetch(bucket_for(loader, batch[count].target));
        }
        for (size_t i = 0; i < count; i++) {
            const uint32_t *bucket = bucket_for(loader, batch[i].target);
            if (bucket)
                __builtin_prefetch(&loader->graph->addresses.items[*bucket]);
        }
        for (size_t i = 0; i < count; i++)
            add_entry(loader, &batch[i]);
    }
}

/* Of one thread's frames that point to a block, the outermost holds it longest, and the others
 * mostly have arguments and stale copies. Returns the index of the root to write, or SIZE_MAX. */
static size_t place_root(struct loader *loader, const struct snapshot_root *root, uint32_t target)
{
    if (root->kind != SNAPSHOT_ROOT_STACK && root->kind != SNAPSHOT_ROOT_REGISTER)
        return loader->roots.count;
    uint64_t key[] = {root->owner, target};
    bool added;
    struct frame_root *outermost =
        table_get(&loader->frame_roots, key, sizeof key, sizeof *outermost, &added);
    if (added)
        outermost->index = loader->roots.count;
    else if (root->detail <= outermost->depth)
        return SIZE_MAX;
    outermost->depth = root->detail;
    return outermost->index;
}

static void add_root(struct loader *loader, const struct snapshot_root *root, uint32_t target)
{
    static const struct snapshot_root nameless;
    struct graph *graph = loader->graph;
    root = loader->graph->detail == GRAPH_REACHABILITY ? &nameless : root;
    const struct holder *holder = holders_get(&graph->holders, graph->snapshot, root);
    size_t index = place_root(loader, root, target);
    if (index == loader->roots.count) {
        ARRAY_APPEND(loader->roots, (struct root_edge){holder->index, target});
        if (loader->graph->detail == GRAPH_OFFSETS)
            ARRAY_APPEND(loader->root_addresses, root->address);
    } else if (index != SIZE_MAX) {
        loader->roots.items[index].holder = holder->index;
        if (loader->graph->detail == GRAPH_OFFSETS)
            loader->root_addresses.items[index] = root->address;
    }
}

static void read_roots(struct loader *loader, struct record *record)
{
    while (record_has_more(record)) {
        struct snapshot_root root;
        root.kind = record_number(record);
        root.target = record_number(record);
        root.address = record_number(record);
        root.owner = record_number(record);
        root.detail = record_number(record);
        root.code_address = record_number(record);
        uint32_t target = block_at(loader, root.target);
        if (target != NO_NODE)
            add_root(loader, &root, target);
    }
}

static void read_references(void *context, struct record *record)
{
    struct loader *loader = context;
    if (record->tag == SNAPSHOT_HEAP)
        read_edges(loader, record);
    else if (record->tag == SNAPSHOT_ROOTS)
        read_roots(loader, record);
    record->bad |= loader->graph->targets.count + loader->roots.count > count_limit;
}

/* As in LeakSanitizer, what the program disowned and what ld.so allocated are never leaks. */
static void add_implied_roots(struct loader *loader)
{
    struct graph *graph = loader->graph;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        const struct origin *origin = graph_origin(graph, block);
        if (origin->ignored || origin->from_loader) {
            struct snapshot_root root = {.kind = origin->ignored ? ROOT_IGNORED
                                                                 : SNAPSHOT_ROOT_RUNTIME};
            add_root(loader, &root, block);
        }
    }
    for (size_t i = 0; i < graph->snapshot->precise_heaps.count; i++) {
        struct snapshot_root root = {.kind = SNAPSHOT_ROOT_PRECISE_HEAP,
                                     .owner = graph->snapshot->precise_heaps.items[i].id};
        holders_get(&graph->holders, graph->snapshot, &root);
    }
}

/* A counting sort of the roots by holder, onto the end of the edges. A large array may have a root
 * for every block, so the list shrinks as the edges fill. */
static void append_holders(struct loader *loader)
{
    struct graph *graph = loader->graph;
    size_t holder_count = graph->holders.table.values.count;
    uint32_t *ends = memory_zeroed(holder_count + 1, sizeof *ends);
    for (size_t i = 0; i < loader->roots.count; i++)
        ends[loader->roots.items[i].holder]++;
    for (size_t i = 0; i <= holder_count; i++) {
        ARRAY_APPEND(graph->first_edges, (uint32_t)graph->targets.count);
        ends[i] = (uint32_t)(graph->targets.count += ends[i]);
    }
    RESIZE(graph->targets, graph->targets.count);
    if (loader->graph->detail == GRAPH_OFFSETS)
        RESIZE(graph->offsets, graph->targets.count);
    for (size_t i = loader->roots.count; i-- > 0;) {
        uint32_t edge = --ends[loader->roots.items[i].holder];
        graph->targets.items[edge] = loader->roots.items[i].target;
        if (loader->graph->detail == GRAPH_OFFSETS)
            graph->offsets.items[edge] = loader->root_addresses.items[i];
        if (i % ROOTS_PER_SHRINK == 0)
            RESIZE(loader->roots, i);
    }
    graph->node_count = graph->block_count + (uint32_t)holder_count;
    free(ends);
}

static bool load(struct loader *loader, struct failure *failure)
{
    struct graph *graph = loader->graph;
    if (!records_each(graph->snapshot->fd, read_blocks, loader, failure))
        return false;
    graph->block_count = (uint32_t)graph->addresses.count;
    message_progress("reading the references of %s", text_count(graph->block_count, "block"));
    index_addresses(loader);
    loader->block.address = 0;
    if (!records_each(graph->snapshot->fd, read_references, loader, failure))
        return false;
    if (graph->first_edges.count != graph->block_count)
        return failure_set(failure, "the snapshot changed while it was being read");
    free(loader->buckets);
    loader->buckets = NULL;
    add_implied_roots(loader);
    if (graph->targets.count + loader->roots.count > count_limit ||
        graph->block_count + graph->holders.table.values.count > count_limit)
        return failure_set(failure, "the snapshot has too many blocks or references");
    append_holders(loader);
    return true;
}

bool graph_read(struct graph *graph, struct snapshot *snapshot, enum graph_detail detail,
                struct failure *failure)
{
    *graph = (struct graph){snapshot, .detail = detail};
    uint64_t flags = snapshot->process.flags;
    if ((flags & SNAPSHOT_PROCESS_SUMMARY) && detail != GRAPH_REACHABILITY)
        return failure_set(failure, "a record does not say who holds a block: try `tracegc leaks`");
    if ((flags & SNAPSHOT_PROCESS_NO_GRAPH) && !(flags & SNAPSHOT_PROCESS_SUMMARY) &&
        snapshot->incomplete.count == 0)
        return failure_set(failure, "the snapshot holds statistics only");
    struct loader loader = {.graph = graph};
    bool ok = load(&loader, failure);
    free(loader.buckets);
    table_free(&loader.frame_roots);
    free(loader.roots.items);
    free(loader.root_addresses.items);
    return ok;
}

void graph_free_edges(struct graph *graph)
{
    free(graph->first_edges.items);
    free(graph->targets.items);
    free(graph->offsets.items);
    graph->first_edges.items = graph->targets.items = NULL;
    graph->offsets.items = NULL;
}

void graph_drop_blocks(struct graph *graph)
{
    free(graph->addresses.items);
    free(graph->shape_indexes.items);
    memset(&graph->addresses, 0, sizeof graph->addresses);
    memset(&graph->shape_indexes, 0, sizeof graph->shape_indexes);
}

void graph_restore_blocks(struct graph *graph)
{
    struct failure failure;
    size_t shape_count = graph->shapes.count;
    if (!records_each(graph->snapshot->fd, read_blocks, &(struct loader){.graph = graph},
                      &failure) ||
        graph->addresses.count != graph->block_count || graph->shapes.count != shape_count)
        message_die(STATUS_FAILED, "the snapshot changed while it was being read");
}

void graph_free(struct graph *graph)
{
    graph_free_edges(graph);
    graph_drop_blocks(graph);
    free(graph->shapes.items);
    table_free(&graph->shape_table);
    table_free(&graph->origins);
    table_free(&graph->holders.table);
}

uint32_t graph_find_block(const struct graph *graph, uint64_t address)
{
    size_t rank = memory_rank(graph->addresses.items, graph->block_count, sizeof address, address);
    uint32_t block = (uint32_t)rank - 1;
    return rank > 0 && address - graph->addresses.items[block] <= graph_bytes(graph, block)
               ? block
               : NO_NODE;
}

void graph_add_estimate(const struct graph *graph, uint32_t block, struct estimate *total)
{
    double bytes = (double)graph_bytes(graph, block);
    double weight = (double)graph_origin(graph, block)->weight_bytes;
    bool scaled = bytes > 0 && weight > bytes;
    total->bytes += scaled ? weight : bytes;
    total->blocks += scaled ? weight / bytes : 1;
}
