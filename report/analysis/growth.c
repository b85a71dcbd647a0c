#include "report/analysis/growth.h"

#include <stdlib.h>
#include <string.h>

#include "report/analysis/retention.h"
#include "report/support/text.h"
#include "report/symbols/symbols.h"

enum { NAMING_FRAMES = 3 };

int64_t growth_bytes(const struct amount amounts[AGE_COUNT])
{
    return (int64_t)(amounts[AGE_NEW].bytes - amounts[AGE_OLD].bytes);
}

int64_t growth_blocks(const struct amount amounts[AGE_COUNT])
{
    return (int64_t)(amounts[AGE_NEW].blocks - amounts[AGE_OLD].blocks);
}

static struct change *part_of(struct growth *growth, struct change *whole, const char *name)
{
    const void *key[] = {whole, name};
    bool added;
    struct change *part = table_get(&growth->changes, key, sizeof key, sizeof *part, &added);
    if (added) {
        part->name = name;
        part->stack = stack_intern(NULL, 0);
        ARRAY_APPEND(whole->parts, part);
    }
    return part;
}

/* The same in both snapshots for blocks of one kind, even if the program was rebuilt. */
static const char *kind_of_blocks(const struct row *row, const struct stack *stack, bool by_stack)
{
    if (!by_stack || stack->count == 0)
        return text_number(row->block_bytes);
    const char *names = "";
    for (size_t i = 0; i < stack->count && i < NAMING_FRAMES; i++)
        names = text_format("%s<%s", names, frame_name(stack->frames[i]));
    return names;
}

static void add_blocks(struct growth *growth, enum age age, struct change *holder,
                       const struct row *row, struct snapshot *snapshot)
{
    const struct stack *stack = symbols_site(snapshot, row->site);
    struct change *part =
        part_of(growth, holder, kind_of_blocks(row, stack, snapshot->process.sample_bytes == 1));
    amount_add(&part->amounts[age], row->own);
    if (row->own.bytes >= part->largest_row_bytes) {
        part->largest_row_bytes = row->own.bytes;
        part->name = row->block_bytes ? text_format("blocks of %s", text_size(row->block_bytes))
                                      : text_from("blocks of several sizes");
    }
    if (stack->count > 0 && (part->stack->count == 0 || row->own.bytes == part->largest_row_bytes))
        part->stack = stack;
    for (size_t i = 0; i < row->children.count; i++)
        add_blocks(growth, age, holder, row->children.items[i], snapshot);
}

static struct amount lost_in(const struct graph *graph, struct amount retained)
{
    const struct snapshot *snapshot = graph->snapshot;
    struct amount lost = {0};
    for (size_t i = 0; i < snapshot->reclaimed.count; i++)
        amount_add(&lost, snapshot->reclaimed.items[i].seen);
    if (snapshot->incomplete.count > 0)
        return lost;
    for (uint32_t block = 0; block < graph->block_count; block++)
        amount_add(&lost, graph_amount(graph, block));
    for (uint32_t node = graph->block_count; node < graph->node_count; node++)
        lost.bytes += graph_holder(graph, node)->own_bytes;
    return (struct amount){lost.bytes - retained.bytes, lost.blocks - retained.blocks};
}

void growth_add(struct growth *growth, enum age age, struct graph *graph)
{
    struct snapshot *snapshot = graph->snapshot;
    growth->processes[age] = snapshot->process;
    for (size_t i = 0; i < snapshot->incomplete.count; i++)
        ARRAY_APPEND(growth->incomplete, text_format("the %s snapshot: %s", age ? "new" : "old",
                                                     snapshot->incomplete.items[i]));
    struct retention retention;
    retention_find(&retention, graph);
    growth->all.amounts[age] = retention.top->retained;
    growth->lost[age] = lost_in(graph, retention.top->retained);
    uint64_t lost_bytes = growth->lost[age].bytes;
    for (size_t i = 0; i < snapshot->reclaimed.count; i++)
        lost_bytes -= snapshot->reclaimed.items[i].seen.bytes;
    growth->accounts[age] = account_of(snapshot, snapshot->incomplete.count ? UNKNOWN : lost_bytes);
    for (size_t i = 0; i < retention.top->children.count; i++) {
        const struct row *row = retention.top->children.items[i];
        struct change *holder = part_of(growth, &growth->all, row->lasting_name);
        amount_add(&holder->amounts[age], row->retained);
        if (row->kind == ROW_SHARED) {
            holder->sharer = row->sharer;
            holder->shared_bytes += row->retained.bytes;
        }
        for (size_t j = 0; j < row->children.count; j++)
            add_blocks(growth, age, holder, row->children.items[j], snapshot);
    }
    retention_free(&retention);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = *(const struct change *const *)left;
    const struct change *b = *(const struct change *const *)right;
    int order = COMPARE(growth_bytes(b->amounts), growth_bytes(a->amounts));
    return order ? order : strcmp(a->name, b->name);
}

static void sort_parts(struct change *whole)
{
    size_t kept = 0;
    for (size_t i = 0; i < whole->parts.count; i++) {
        struct change *part = whole->parts.items[i];
        sort_parts(part);
        if (growth_bytes(part->amounts) != 0 || growth_blocks(part->amounts) != 0)
            whole->parts.items[kept++] = part;
    }
    whole->parts.count = kept;
    ARRAY_SORT(whole->parts, compare_changes);
}

void growth_finish(struct growth *growth)
{
    sort_parts(&growth->all);
}

void growth_free(struct growth *growth)
{
    for (size_t i = 0; i < growth->changes.values.count; i++)
        free(((struct change *)growth->changes.values.items[i])->parts.items);
    table_free(&growth->changes);
    free(growth->all.parts.items);
    free(growth->incomplete.items);
}
