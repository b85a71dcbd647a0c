#include "report/output/holders_text.h"

#include <inttypes.h>

#include "report/output/account_text.h"
#include "report/support/text.h"

enum { CHILDREN_SHOWN = 5, PARTS_SHOWN = 4 };

static void put_origin(const struct page *page, const struct stack *stack)
{
    if (stack->count > 0) {
        page_put(page, INK_FAINT, " from ");
        page_put(page, INK_PLAIN, "%s", stack_summary(stack));
    }
    page_put(page, INK_PLAIN, "\n");
}

/* The column of shelved bytes is there only if some are. */
static void put_columns(const struct page *page, const struct row *row, const struct row *top)
{
    struct amount amount = row->retained;
    uint64_t total_bytes = top->retained.bytes;
    uint32_t depth = row->depth;
    page_put(page, depth == 1 ? INK_STRONG : INK_PLAIN, "%10s %5.1f%% %11s",
             text_size(amount.bytes),
             total_bytes ? 100.0 * (double)amount.bytes / (double)total_bytes : 0.0,
             text_number(amount.blocks));
    if (top->shelved_bytes)
        page_put(page, INK_PLAIN, " %10s", text_size(row->shelved_bytes));
    page_put(page, INK_PLAIN, "%*s", 2 * (int)depth, "");
}

/* Below the holders, a row is worth a line if it has a hundredth of the heap or is the first. */
static void put_children(const struct page *page, const struct row *parent, const struct row *top)
{
    uint64_t total_bytes = top->retained.bytes;
    bool all = page->rows == UINT64_MAX;
    struct row rest = {.depth = parent->depth + 1};
    for (size_t i = 0; i < parent->children.count; i++) {
        const struct row *row = parent->children.items[i];
        bool large = row->retained.bytes >= total_bytes / 100;
        bool shown = row->depth == 1
                         ? i < page->rows
                         : all || (large && i < CHILDREN_SHOWN) || (i == 0 && row->depth == 2);
        if (!shown || row->kind == ROW_OTHERS) {
            amount_add(&rest.retained, row->retained);
            rest.shelved_bytes += row->shelved_bytes;
            continue;
        }
        put_columns(page, row, top);
        page_put(page, row->name ? INK_NAME : INK_PLAIN, "%s", retention_label(row));
        if (row->kind == ROW_BLOCKS)
            page_put(page, INK_FAINT, " %s 0x%" PRIx64, row->own.blocks > 1 ? "like" : "at",
                     row->address);
        put_origin(page, row->stack);
        if (row->depth < page->depth)
            put_children(page, row, top);
    }
    if (rest.retained.blocks > 0 &&
        (parent->depth == 0 || rest.retained.bytes >= total_bytes / 100)) {
        put_columns(page, &rest, top);
        page_put(page, INK_FAINT, "smaller rows\n");
    }
}

void holders_text_write_top(const struct page *page, const struct findings *findings)
{
    const struct examined *examined = &findings->processes.items[0];
    const struct row *top = findings_holders(findings);
    if (findings->incomplete.count > 0 && top->retained.blocks == 0)
        page_put(page, INK_WARNING, "It is unknown what is held");
    else
        page_put(page, INK_STRONG, "%s%s in %s held", findings->incomplete.count ? "At least " : "",
                 text_size(top->retained.bytes), text_count(top->retained.blocks, "block"));
    page_put(page, INK_PLAIN, " in %s", findings_subject(findings));
    if (top->children.count > 0) {
        page_put(page, INK_PLAIN, ", the most by ");
        page_put(page, INK_NAME, "%s", retention_label(top->children.items[0]));
    }
    page_put(page, INK_PLAIN, "\n");
    page_put_gaps(page, findings->incomplete.items, findings->incomplete.count);
    if (top->children.count > 0)
        page_put(page, INK_FAINT, "\n%10s %6s %11s%s  %s\n", "retained", "share", "blocks",
                 top->shelved_bytes ? "    shelved" : "", "holder");
    put_children(page, top, top);

    page_put(page, INK_PLAIN, "\n");
    if (findings->unreachable.blocks > 0)
        page_put(page, INK_PLAIN, "Lost and not yet reclaimed: %s. See `tracegc leaks`.\n",
                 page_amount(findings->unreachable));
    if (findings->inexact)
        page_put(page, INK_FAINT, "Sizes are slot bytes%s.\n",
                 examined->process.sample_bytes > 1 ? ", and stacks come from samples" : "");
}

static void put_path(const struct page *page, const struct path *path, bool is_address)
{
    page_put(page, INK_PLAIN, "\n");
    page_put(page, INK_NAME, "%s", path->holder->name);
    if (!is_address)
        page_put(page, INK_PLAIN,
                 " reaches %s of them; the nearest:", text_number(path->reached.blocks));
    page_put(page, INK_PLAIN, "\n");
    for (size_t i = 0; i < path->step_count; i++) {
        const struct step *step = &path->steps[i];
        if (i == PATH_END_STEPS && path->length > path->step_count)
            page_put(page, INK_FAINT, "  %10s ... %s\n", "",
                     text_count(path->length - path->step_count, "more block"));
        bool has_offset = i > 0 || path->holder->base;
        page_put(page, INK_FAINT, "  %10s -> ",
                 has_offset ? text_format("+0x%" PRIx64, step->offset) : "");
        page_put(page, i + 1 == path->step_count ? INK_STRONG : INK_PLAIN, "0x%" PRIx64 ", %s",
                 step->address, text_count(step->bytes, "byte"));
        if (step->class_name)
            page_put(page, INK_NAME, " (%s)", step->class_name);
        put_origin(page, step->stack);
    }
}

void holders_text_write_paths(const struct page *page, const struct snapshot *snapshot,
                              const struct paths *paths, const char *subject, bool is_address)
{
    const char *chosen =
        is_address ? text_format("The block at %s", subject)
                   : text_format("What %s allocated (%s%s)", subject, page_amount(paths->chosen),
                                 snapshot->process.sample_bytes == 1 ? "" : " that were sampled");
    page_put(page, INK_STRONG, "%s is ", chosen);
    if (paths->found.count > 0) {
        page_put(page, INK_STRONG, "held by ");
        page_put(page, INK_NAME, "%s", paths->found.items[0].holder->name);
    } else if (snapshot->incomplete.count > 0) {
        page_put(page, INK_WARNING, "reached from none of the roots that are known");
    } else {
        page_put(page, INK_BAD, "lost: no root reaches it");
    }
    page_put(page, INK_PLAIN, "\n");
    page_put_gaps(page, snapshot->incomplete.items, snapshot->incomplete.count);
    if (paths->found.count > 0 && paths->unreachable.blocks > 0)
        page_put(page, INK_PLAIN, "No root reaches %s of it.\n", page_amount(paths->unreachable));
    for (size_t i = 0; i < paths->found.count; i++)
        put_path(page, &paths->found.items[i], is_address);
    page_put_omitted(page, paths->holder_count, "holder");
}

static uint64_t magnitude(int64_t change)
{
    return change < 0 ? -(uint64_t)change : (uint64_t)change;
}

static const char *with_sign(int64_t change, const char *(*format)(uint64_t))
{
    return text_format("%c%s", change < 0 ? '-' : '+', format(magnitude(change)));
}

static void put_sharer(const struct page *page, const struct change *change)
{
    uint64_t bytes = change->amounts[AGE_OLD].bytes + change->amounts[AGE_NEW].bytes;
    if (change->sharer && change->shared_bytes >= bytes / 10)
        page_put(page, INK_FAINT, " (shares some with %s)",
                 change->sharer == change->name ? "its like" : change->sharer);
}

static void put_change(const struct page *page, const struct change *change, bool is_holder)
{
    int64_t bytes = growth_bytes(change->amounts);
    enum ink ink = bytes > 0 ? INK_BAD : INK_GOOD;
    page_put(page, is_holder ? ink : INK_PLAIN, "%11s", with_sign(bytes, text_size));
    page_put(page, INK_PLAIN, " %11s %10s  %s",
             with_sign(growth_blocks(change->amounts), text_number),
             text_size(change->amounts[AGE_NEW].bytes), is_holder ? "" : "  ");
    page_put(page, is_holder ? INK_NAME : INK_PLAIN, "%s", change->name);
    put_sharer(page, change);
    put_origin(page, change->stack);
}

static void put_growth_verdict(const struct page *page, const struct growth *growth)
{
    const struct change *all = &growth->all;
    int64_t bytes = growth_bytes(all->amounts);
    if (growth->incomplete.count > 0 &&
        !(all->amounts[AGE_OLD].blocks && all->amounts[AGE_NEW].blocks))
        page_put(page, INK_WARNING, "It is unknown how reachable memory changed");
    else if (bytes == 0)
        page_put(page, INK_STRONG, "Reachable memory stayed at %s",
                 text_size(all->amounts[AGE_NEW].bytes));
    else
        page_put(page, INK_STRONG, "Reachable memory %s by %s to %s", bytes > 0 ? "grew" : "shrank",
                 text_size(magnitude(bytes)), text_size(all->amounts[AGE_NEW].bytes));
    uint64_t old_ns = growth->processes[AGE_OLD].time_ns;
    uint64_t new_ns = growth->processes[AGE_NEW].time_ns;
    if (new_ns > old_ns)
        page_put(page, INK_PLAIN, " in %s", text_duration(new_ns - old_ns));
    if (all->parts.count > 0 && growth_bytes(all->parts.items[0]->amounts) > 0) {
        page_put(page, INK_PLAIN, "; the most growth is under ");
        page_put(page, INK_NAME, "%s", all->parts.items[0]->name);
        put_sharer(page, all->parts.items[0]);
    }
    page_put(page, INK_PLAIN, "\n");
    if (new_ns < old_ns)
        page_put(page, INK_WARNING, "NEW was taken before OLD.\n");
    if (growth->processes[AGE_OLD].executable != growth->processes[AGE_NEW].executable)
        page_put(page, INK_WARNING, "The snapshots are of different programs: %s and %s.\n",
                 growth->processes[AGE_OLD].executable, growth->processes[AGE_NEW].executable);
}

void holders_text_write_growth(const struct page *page, const struct growth *growth)
{
    const struct change *all = &growth->all;
    put_growth_verdict(page, growth);
    page_put_gaps(page, growth->incomplete.items, growth->incomplete.count);
    if (all->parts.count > 0)
        page_put(page, INK_FAINT, "\n%11s %11s %10s  %s\n", "change", "blocks", "now", "holder");
    for (size_t i = 0; i < all->parts.count && i < page->rows; i++) {
        const struct change *holder = all->parts.items[i];
        put_change(page, holder, true);
        for (size_t j = 0; j < holder->parts.count && (j < PARTS_SHOWN || page->rows == UINT64_MAX);
             j++)
            put_change(page, holder->parts.items[j], false);
    }
    page_put_omitted(page, all->parts.count, "holder");
    account_text_write_change(page, &growth->accounts[AGE_OLD], &growth->accounts[AGE_NEW]);
    if (growth_bytes(growth->lost) > 0)
        page_put(page, INK_PLAIN, "\nAnother %s was lost meanwhile. See `tracegc leaks`.\n",
                 text_size(magnitude(growth_bytes(growth->lost))));
}
