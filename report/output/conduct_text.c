#include "report/output/conduct_text.h"

#include "report/support/text.h"

enum { PROFILE_ROWS = 10 };

void conduct_text_write_misuses(const struct page *page, const struct conduct *conduct)
{
    for (size_t i = 0; i < conduct->misuses.count; i++) {
        const struct misuse *misuse = &conduct->misuses.items[i];
        page_put(page, INK_BAD, "\n%s", misuse->message);
        page_put(page, INK_PLAIN, ", in %s\n",
                 page_process_and_test(&misuse->process, misuse->test));
        for (enum misuse_stack which = 0; which < MISUSE_STACK_COUNT; which++) {
            const char *title = conduct_stack_title(misuse, which);
            if (title)
                page_put(page, INK_STRONG, "  %s%c\n", title,
                         misuse->stacks[which]->count ? ':' : '.');
            page_put_stack(page, misuse->stacks[which]);
        }
    }
}

static void put_descriptors(const struct page *page, const struct conduct *conduct)
{
    size_t count = conduct->descriptors.count;
    page_put(page, count ? INK_WARNING : INK_PLAIN, "\n%s left open\n",
             text_count(count, "descriptor"));
    for (size_t i = 0; i < count && i < page->rows; i++) {
        const struct open_descriptor *open = &conduct->descriptors.items[i];
        page_put(page, INK_STRONG, "\n%s", page_descriptor(open));
        page_put(page, INK_PLAIN, "%s\n",
                 open->stack->count ? ", opened at:" : ", by a call that is not traced");
        page_put_stack(page, open->stack);
    }
    page_put_omitted(page, count, "descriptor");
}

static void put_profile(const struct page *page, const struct profile *profile, bool by_blocks)
{
    struct page brief = *page;
    brief.rows = page->rows == UINT64_MAX || page->rows < PROFILE_ROWS ? page->rows : PROFILE_ROWS;
    page_put(page, INK_FAINT, "%10s %11s %6s  %s\n", "size", "blocks", "share", "allocated at");
    for (size_t i = 0; i < profile->groups.count && i < brief.rows; i++) {
        const struct group *group = profile->groups.items[i];
        uint64_t part = by_blocks ? group->seen.blocks : group->seen.bytes;
        uint64_t whole = by_blocks ? profile->total.blocks : profile->total.bytes;
        page_put(page, INK_PLAIN, "%10s %11s %5.1f%%  %s\n", text_size(group->seen.bytes),
                 text_number(group->seen.blocks), whole ? 100.0 * (double)part / (double)whole : 0,
                 stack_summary(group->stack));
    }
    page_put_omitted(&brief, profile->groups.count, "stack");
}

void conduct_text_write_usage(const struct page *page, const struct conduct *conduct)
{
    if (conduct->has_descriptors)
        put_descriptors(page, conduct);
    if (!conduct->has_heap_profile)
        return;
    page_put(page, INK_STRONG, "\nThe peak was %s", page_amount(conduct->peak.total));
    page_put(page, INK_PLAIN, ", in %s:\n", findings_process_label(&conduct->peak_process));
    put_profile(page, &conduct->peak, false);
    page_put(page, INK_STRONG, "\nAllocated in all: %s", page_amount(conduct->allocated.total));
    page_put(page, INK_PLAIN, ", most often by:\n");
    put_profile(page, &conduct->allocated, true);
}
