#include "report/output/page.h"

#include <inttypes.h>
#include <stdarg.h>

#include "report/support/text.h"

enum { MAX_GAPS_SHOWN = 20 };

void page_put(const struct page *page, enum ink ink, const char *format, ...)
{
    static const char *const codes[] = {
        [INK_STRONG] = "1",  [INK_FAINT] = "2",      [INK_BAD] = "1;31",
        [INK_GOOD] = "1;32", [INK_WARNING] = "1;33", [INK_NAME] = "36"};
    if (!page->stream)
        return;
    bool colored = page->color && ink != INK_PLAIN;
    if (colored)
        fprintf(page->stream, "\033[%sm", codes[ink]);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(page->stream, format, arguments);
    va_end(arguments);
    if (colored)
        fputs("\033[0m", page->stream);
}

static void put_frame(const struct page *page, const struct frame *frame, size_t number)
{
    page_put(page, INK_FAINT, "    #%-2zu ", number);
    page_put(page, INK_NAME, "%s", frame_name(frame));
    if (*frame->function || *frame->file)
        page_put(page, INK_PLAIN, " %s", frame_place(frame));
    if (frame->inlined)
        page_put(page, INK_FAINT, " (inlined)");
    if (!*frame->file && *frame->build_id)
        page_put(page, INK_FAINT, " (build id %s)", frame->build_id);
    page_put(page, INK_PLAIN, "\n");
}

/* One call to make_shared is seven frames of templates, of which only the outermost says much. */
static size_t inner_standard_frames(const struct stack *stack, size_t first, size_t depth)
{
    size_t count = 0;
    while (first + count < depth && frame_is_standard(stack->frames[first + count]))
        count++;
    return count > 2 ? count - 1 : 0;
}

void page_put_stack(const struct page *page, const struct stack *stack)
{
    size_t depth = stack_depth_to_main(stack), i = 0;
    for (uint64_t shown = 0; i < depth && shown < page->frames; shown++, i++) {
        size_t folded = page->frames == UINT64_MAX ? 0 : inner_standard_frames(stack, i, depth);
        if (folded > 0)
            page_put(page, INK_FAINT, "        %s inside the standard library\n",
                     text_count(folded, "frame"));
        i += folded;
        put_frame(page, stack->frames[i], i);
    }
    if (i < depth)
        page_put(page, INK_FAINT, "    and %s; --frames 0 shows all\n",
                 text_count(depth - i, "more frame"));
}

static void put_reasons(const struct page *page, const char *label, const char *const *reasons,
                        size_t count)
{
    for (size_t i = 0; i < count && i < MAX_GAPS_SHOWN; i++) {
        page_put(page, INK_WARNING, "%s:", label);
        page_put(page, INK_PLAIN, " %s\n", reasons[i]);
    }
    if (count > MAX_GAPS_SHOWN)
        page_put(page, INK_PLAIN, "And %s, which --json lists.\n",
                 text_count(count - MAX_GAPS_SHOWN, "more reason"));
}

void page_put_gaps(const struct page *page, const char *const *reasons, size_t count)
{
    put_reasons(page, "Incomplete", reasons, count);
}

void page_put_unseen(const struct page *page, const char *const *sentences, size_t count)
{
    put_reasons(page, "Unseen", sentences, count);
}

void page_put_omitted(const struct page *page, size_t count, const char *noun)
{
    if (count > page->rows)
        page_put(page, INK_FAINT, "\nAnd %s; --rows 0 shows all.\n",
                 text_count(count - page->rows, text_format("more %s", noun)));
}

const char *page_amount(struct amount amount)
{
    return text_format("%s in %s", text_count(amount.bytes, "byte"),
                       text_count(amount.blocks, "block"));
}

static uint64_t two_digits_of(uint64_t number)
{
    uint64_t unit = 1;
    while (number / unit >= 100)
        unit *= 10;
    return (number + unit / 2) / unit * unit;
}

const char *page_rough_amount(struct amount amount)
{
    amount = (struct amount){two_digits_of(amount.bytes), two_digits_of(amount.blocks)};
    return text_format("about %s", page_amount(amount));
}

const char *page_leak(const struct group *group)
{
    return text_format("%s leak of %s", group->indirect ? "Indirect" : "Direct",
                       group_is_estimate(group) ? page_rough_amount(group_amount(group))
                                                : page_amount(group->seen));
}

const char *page_leak_context(const struct findings *findings, const struct group *group)
{
    bool estimate = group_is_estimate(group);
    const char *text = "";
    if (estimate)
        text = text_format(" (estimated from %s)", text_count(group->seen.blocks, "sample"));
    if (group->cycles > 0)
        text = text_format("%s, heading %s", text,
                           estimate ? "lost cycles" : text_count(group->cycles, "lost cycle"));
    if (group->held.blocks > 0 && !estimate)
        text = text_format("%s, holding %s more", text, text_count(group->held.bytes, "byte"));
    if (findings->processes.count > 1)
        text = text_format("%s, in %s", text, findings_group_processes(findings, group));
    if (group->shares.count > 0)
        text = text_format("%s, in test %s", text, group->shares.items[0]->test->name);
    if (group->shares.count > 1)
        text = text_format("%s and %s", text, text_count(group->shares.count - 1, "other"));
    return text;
}

const char *page_process_and_test(const struct process *process, const char *test)
{
    const char *label = findings_process_label(process);
    return test ? text_format("%s, in test %s", label, test) : label;
}

const char *page_descriptor(const struct open_descriptor *open)
{
    return text_format("Descriptor %" PRIu64 " (%s) was left open in %s", open->number,
                       open->target, page_process_and_test(&open->process, open->test));
}
