#include "report/output/leaks_text.h"

#include "report/output/conduct_text.h"
#include "report/support/text.h"

enum { GROUPS_IN_A_SCREEN = 4, EXCUSED_SHOWN = 5, TEST_NAME_BYTES = 200 };

void leaks_text_write_verdict(const struct page *page, const struct findings *findings,
                              const char *prefix)
{
    page_put(page, INK_PLAIN, "%s", prefix);
    if (findings->lost.total.blocks > 0) {
        page_put(page, INK_BAD, "%s %s", page_amount(findings->lost.total),
                 findings->inexact ? "provably lost so far" : "lost");
        page_put(page, INK_PLAIN, " in %s", findings_subject(findings));
    } else if (findings->incomplete.count > 0) {
        page_put(page, INK_WARNING, "no verdict: the check is incomplete");
    } else if (findings->unseen.count > 0) {
        page_put(page, INK_WARNING, "no verdict: a leak in %s could go unseen",
                 findings_subject(findings));
    } else {
        const char *nothing = findings->inexact ? "nothing provably lost so far" : "no leaks";
        page_put(page, INK_GOOD, "%s", findings->known.blocks ? "no new leaks" : nothing);
        page_put(page, INK_PLAIN, " in %s", findings_subject(findings));
    }
    page_put(page, INK_PLAIN, "\n");
}

static void put_total(const struct page *page, const char *label, struct amount amount)
{
    if (amount.blocks > 0)
        page_put(page, INK_PLAIN, "  %-18s %s\n", label, page_amount(amount));
}

static void put_totals(const struct page *page, const struct findings *findings)
{
    put_total(page, "directly", findings->direct);
    put_total(page, "indirectly", findings->indirect);
    put_total(page, "already reclaimed", findings->reclaimed);
    put_total(page, "in the baseline", findings->known);
    put_total(page, "suppressed", findings->suppressed);
    for (size_t i = 0; i < findings->suppressions.rules.count; i++) {
        const struct rule *rule = &findings->suppressions.rules.items[i];
        if (rule->matched.blocks > 0)
            page_put(page, INK_FAINT, "    %s matched %s\n", suppressions_label(rule),
                     page_amount(rule->matched));
    }
    if (findings->inexact && findings->lost.total.blocks > 0)
        page_put(page, INK_FAINT, "  Sizes are slot bytes, which round each request up.\n");
}

static void put_entries(const struct page *page, const struct baseline_entry *const *entries,
                        size_t count, const char *what)
{
    if (count > 0)
        page_put(page, INK_WARNING, "\n%s in the baseline %s:\n", text_count(count, "leak"), what);
    for (size_t i = 0; i < count && i < page->rows; i++)
        page_put(page, INK_PLAIN, "  %s  %s\n", entries[i]->fingerprint,
                 outline_summary(&entries[i]->outline));
    page_put_omitted(page, count, "leak");
}

static void put_excused(const struct page *page, const struct findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->unchecked.count; i++)
        if (findings->unchecked.items[i].excused && count++ < EXCUSED_SHOWN)
            page_put(page, INK_FAINT, "Not counted: %s\n",
                     findings_unchecked_label(&findings->unchecked.items[i]));
    if (count > EXCUSED_SHOWN)
        page_put(page, INK_FAINT, "And %s, which --json lists.\n",
                 text_count(count - EXCUSED_SHOWN, "more process"));
}

static void put_tests(const struct page *page, const struct findings *findings)
{
    const struct tests *tests = &findings->tests;
    if (tests->leaking.count == 0 || tests->all.values.count == 1)
        return;
    page_put(page, INK_FAINT, "\n%13s %9s  %s\n", "bytes lost", "blocks",
             tests->marked_count ? "test" : "command");
    for (size_t i = 0; i < tests->leaking.count && i < page->rows; i++) {
        const struct test *test = tests->leaking.items[i];
        page_put(page, INK_PLAIN, "%13s %9s  %s", text_number(test->lost.bytes),
                 text_number(test->lost.blocks),
                 tests->marked_count && !test->marked ? "outside any test, in " : "");
        page_put(page, INK_NAME, "%s", text_shortened(test->name, TEST_NAME_BYTES));
        page_put(page, INK_PLAIN, "\n");
    }
    page_put_omitted(page, tests->leaking.count, "test");
}

static void put_group(const struct page *page, const struct findings *findings,
                      const struct group *group)
{
    page_put(page, INK_PLAIN, "\n");
    page_put(page, INK_STRONG, "%s", page_leak(group));
    page_put(page, INK_PLAIN, "%s, allocated at:\n", page_leak_context(findings, group));
    page_put_stack(page, group->stack);
}

/* Estimates scatter around the truth, so a small remainder means nothing. */
static void put_unexplained(const struct page *page, const struct findings *findings)
{
    const struct profile *lost = &findings->lost;
    if (lost->unexplained.blocks == 0 ||
        (findings->inexact && lost->unexplained.bytes < lost->total.bytes / 4))
        return;
    page_put(page, INK_PLAIN, "\nNo stack accounts for %s.\n",
             findings->inexact && lost->groups.count ? page_rough_amount(lost->unexplained)
                                                     : page_amount(lost->unexplained));
    if (findings->inexact)
        page_put(page, INK_PLAIN,
                 "Stacks are sampled: ask again later, or use `tracegc run --sample 1` or "
                 "`tracegc check`.\n");
}

void leaks_text_write(const struct page *page, const struct findings *findings, const char *prefix)
{
    const struct profile *lost = &findings->lost;
    leaks_text_write_verdict(page, findings, prefix);
    page_put_gaps(page, findings->incomplete.items, findings->incomplete.count);
    page_put_unseen(page, findings->unseen.items, findings->unseen.count);
    put_excused(page, findings);
    put_totals(page, findings);
    put_tests(page, findings);
    conduct_text_write_misuses(page, &findings->conduct);
    for (size_t i = 0; i < lost->groups.count && i < page->rows; i++)
        put_group(page, findings, lost->groups.items[i]);
    page_put_omitted(page, lost->groups.count, "stack");
    put_unexplained(page, findings);
    put_entries(page, findings->stale.items, findings->stale.count,
                "did not occur, and could return unnoticed until it is written again");
    put_entries(page, findings->rebuilt.items, findings->rebuilt.count,
                "matched with frames added or missing, as after a change of compiler flags");
    conduct_text_write_usage(page, &findings->conduct);
    if (lost->groups.count > GROUPS_IN_A_SCREEN || findings->conduct.has_heap_profile) {
        page_put(page, INK_PLAIN, "\n");
        leaks_text_write_verdict(page, findings, prefix);
    }
}
