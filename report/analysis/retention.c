#include "report/analysis/retention.h"

#include <stdlib.h>

#include "report/analysis/dominators.h"
#include "report/support/text.h"
#include "report/symbols/symbols.h"

enum {
    /* Enough calls to see past a wrapper, and few enough that recursion does not split a tree. */
    LIKENESS_FRAMES = 3,
    /* Past these limits a block joins its dominator's row, whatever it is like. */
    MAX_DEPTH = 12,
    MAX_ROWS = 200000,
    /* A trimmed row keeps its largest few children, and those with a share of the whole. */
    KEPT_TOP_ROWS = 1000,
    KEPT_CHILDREN = 3,
    KEPT_SHARE_DIVISOR = 2000,
    PREFETCH_RANKS = 16,
};

static struct row *get_row(struct retention *retention, struct row *parent, enum row_kind kind,
                           uint64_t likeness)
{
    uint64_t key[] = {(uintptr_t)parent, kind, likeness};
    bool added;
    struct row *row = table_get(&retention->rows, key, sizeof key, sizeof *row, &added);
    if (added) {
        row->kind = kind;
        row->parent = parent;
        row->index = (uint32_t)(retention->rows.values.count - 1);
        row->likeness = likeness;
        if (parent) {
            row->depth = parent->depth + 1;
            ARRAY_APPEND(parent->children, row);
        }
    }
    return row;
}

static struct row *holder_row(struct retention *retention, const struct holder *holder)
{
    struct row *row = get_row(retention, retention->top, ROW_HOLDER, holder->index);
    row->name = holder->name;
    row->lasting_name = holder->lasting_name;
    row->root_kind = holder->kind;
    row->own.bytes = holder->own_bytes;
    return row;
}

static struct row *shared_row(struct retention *retention, const struct holder *holder,
                              struct sharing sharing)
{
    uint64_t likeness =
        (uint64_t)holder->index << 32 | sharing.holder->index << 1 | sharing.with_more;
    struct row *row = get_row(retention, retention->top, ROW_SHARED, likeness);
    if (!row->name) {
        row->name =
            text_format(sharing.with_more ? "%s, %s and others (shared)" : "%s and %s (shared)",
                        holder->name, sharing.holder->name);
        row->lasting_name = holder->lasting_name;
        row->sharer = sharing.holder->lasting_name;
        row->root_kind = holder->kind;
    }
    return row;
}

static uint64_t likeness_of(const struct graph *graph, uint32_t block)
{
    const struct site *site = graph_origin(graph, block)->site;
    uint64_t hash = (uintptr_t)graph_origin(graph, block)->class_name << 16;
    if (!site || graph->snapshot->process.sample_bytes != 1)
        return hash ^ graph_bytes(graph, block);
    hash++;
    for (size_t i = 0; i < site->frame_count && i < LIKENESS_FRAMES; i++)
        hash = (hash ^ site->frames[i].return_address) * 0x9e3779b97f4a7c15;
    return hash;
}

static struct row *blocks_row(struct retention *retention, struct row *above, uint64_t likeness)
{
    for (struct row *row = above; row->kind == ROW_BLOCKS; row = row->parent)
        if (row->likeness == likeness)
            return row;
    bool full = above->depth == MAX_DEPTH || retention->rows.values.count >= MAX_ROWS;
    if (full && above->kind == ROW_BLOCKS)
        return above;
    return get_row(retention, above, ROW_BLOCKS, likeness);
}

static void add_block(struct row *row, const struct graph *graph, uint32_t block)
{
    uint64_t bytes = graph_bytes(graph, block);
    if (row->own.blocks == 0) {
        row->address = graph->addresses.items[block];
        row->block_bytes = bytes;
    } else if (row->block_bytes != bytes) {
        row->block_bytes = 0;
    }
    const char *class_name = graph_origin(graph, block)->class_name;
    row->class_name = row->own.blocks == 0 || row->class_name == class_name ? class_name : NULL;
    amount_add(&row->own, graph_amount(graph, block));
    if (graph->snapshot->shelved.count)
        row->shelved_bytes +=
            snapshot_shelved_bytes(graph->snapshot, graph->addresses.items[block], bytes);

    /* A weighted majority vote, which needs no table of the row's sites. */
    struct site *site = graph_origin(graph, block)->site;
    if (!site)
        return;
    if (site == row->site) {
        row->site_lead_bytes += bytes;
    } else if (bytes >= row->site_lead_bytes) {
        row->site = site;
        row->site_lead_bytes = bytes - row->site_lead_bytes;
    } else {
        row->site_lead_bytes -= bytes;
    }
}

static void place_nodes(struct retention *retention, const struct graph *graph,
                        struct dominators *dominators)
{
    /* A node is read once, before anything that it dominates, so its row can take its place. */
    uint32_t *row_indexes = dominators->nodes;
    const struct holder *holder = NULL;
    for (uint32_t rank = 1; rank < dominators->count; rank++) {
        if (rank + PREFETCH_RANKS < dominators->count)
            graph_prefetch_block(graph, dominators->nodes[rank + PREFETCH_RANKS]);
        uint32_t node = dominators->nodes[rank];
        uint32_t dominator = dominators_above(dominators, rank);
        struct row *row;
        if (rank == 1 || node >= graph->block_count) {
            holder = graph_holder(graph, node);
            row = holder_row(retention, holder);
        } else {
            struct row *above =
                dominator ? retention->rows.values.items[row_indexes[dominator]]
                          : shared_row(retention, holder, dominators_sharing(dominators, rank));
            row = blocks_row(retention, above, likeness_of(graph, node));
            add_block(row, graph, node);
        }
        row_indexes[rank] = row->index;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left;
    const struct row *b = *(const struct row *const *)right;
    if (a->retained.bytes != b->retained.bytes)
        return COMPARE(b->retained.bytes, a->retained.bytes);
    if (a->retained.blocks != b->retained.blocks)
        return COMPARE(b->retained.blocks, a->retained.blocks);
    return COMPARE(a->index, b->index);
}

void retention_find(struct retention *retention, struct graph *graph)
{
    *retention = (struct retention){0};
    retention->top = get_row(retention, NULL, ROW_ALL, 0);
    struct dominators dominators;
    dominators_find(&dominators, graph);
    place_nodes(retention, graph, &dominators);
    dominators_free(&dominators);

    for (size_t i = retention->rows.values.count; i-- > 0;) {
        struct row *row = retention->rows.values.items[i];
        amount_add(&row->retained, row->own);
        if (row->parent) {
            amount_add(&row->parent->retained, row->retained);
            row->parent->shelved_bytes += row->shelved_bytes;
        }
        ARRAY_SORT(row->children, compare_rows);
    }
}

static bool is_empty(const struct row *row)
{
    return row->retained.blocks == 0 && row->retained.bytes == 0;
}

static void trim_row(struct retention *retention, struct row *row, struct snapshot *snapshot)
{
    row->stack = symbols_site(snapshot, row->site);
    while (row->children.count > 0 && is_empty(row->children.items[row->children.count - 1]))
        row->children.count--;

    uint64_t share_bytes = retention->top->retained.bytes / KEPT_SHARE_DIVISOR;
    size_t always = row->kind == ROW_ALL ? KEPT_TOP_ROWS : KEPT_CHILDREN;
    if (row->depth > 1 && row->retained.bytes < share_bytes)
        always = 1;
    struct amount rest = {0};
    uint64_t shelved_bytes = 0;
    size_t kept = 0;
    for (size_t i = 0; i < row->children.count; i++) {
        struct row *child = row->children.items[i];
        if (i < always || child->retained.bytes > share_bytes) {
            trim_row(retention, child, snapshot);
            kept++;
        } else {
            amount_add(&rest, child->retained);
            shelved_bytes += child->shelved_bytes;
        }
    }
    if (kept < row->children.count) {
        row->children.count = kept;
        struct row *others = get_row(retention, row, ROW_OTHERS, 0);
        others->own = others->retained = rest;
        others->shelved_bytes = shelved_bytes;
        others->stack = stack_intern(NULL, 0);
    }
}

void retention_trim(struct retention *retention, struct snapshot *snapshot)
{
    trim_row(retention, retention->top, snapshot);
}

/* The same in like processes, whose addresses and thread ids differ. */
static uint64_t lasting_likeness(const struct row *row)
{
    if (row->name)
        return (uintptr_t)text_format("%s|%s", row->lasting_name, row->sharer ? row->sharer : "");
    return (uintptr_t)row->class_name << 16 ^
           (row->block_bytes ? row->block_bytes : (uintptr_t)row->stack);
}

static void merge_row(struct retention *into, struct row *parent, const struct row *from)
{
    struct row *row = get_row(into, parent, from->kind, lasting_likeness(from));
    bool is_first = !row->stack;
    if (is_first || (row->stack->count == 0 && !row->name)) {
        row->name = from->name;
        row->lasting_name = from->lasting_name;
        row->sharer = from->sharer;
        row->root_kind = from->root_kind;
        row->address = from->address;
        row->block_bytes = from->block_bytes;
        row->class_name = from->class_name;
        row->stack = from->stack;
    } else if (row->kind == ROW_HOLDER && row->name != from->name) {
        row->name = row->lasting_name;
    }
    amount_add(&row->own, from->own);
    amount_add(&row->retained, from->retained);
    for (size_t i = 0; i < from->children.count; i++)
        merge_row(into, row, from->children.items[i]);
    ARRAY_SORT(row->children, compare_rows);
    if (!parent)
        into->top = row;
}

void retention_merge(struct retention *into, const struct retention *from)
{
    merge_row(into, NULL, from->top);
}

void retention_free(struct retention *retention)
{
    for (size_t i = 0; i < retention->rows.values.count; i++)
        free(((struct row *)retention->rows.values.items[i])->children.items);
    table_free(&retention->rows);
}

const char *retention_label(const struct row *row)
{
    if (row->name)
        return row->name;
    if (row->kind != ROW_BLOCKS)
        return text_from(row->kind == ROW_ALL ? "all roots" : "smaller rows");
    const char *blocks = text_count(
        row->own.blocks, row->class_name ? text_format("%s object", row->class_name) : "block");
    if (row->block_bytes)
        return text_format("%s of %s", blocks, text_size(row->block_bytes));
    return text_format("%s, %s in all", blocks, text_size(row->own.bytes));
}
