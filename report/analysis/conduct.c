#include "report/analysis/conduct.h"

#include <stdlib.h>

#include "report/symbols/symbols.h"

static const char *test_of(const struct snapshot *snapshot, const struct site *site)
{
    return site && site->test ? site->test : snapshot->process.test;
}

static void add_misuse(struct conduct *conduct, struct snapshot *snapshot)
{
    const struct bad_call *call = &snapshot->bad_call;
    struct misuse misuse = {snapshot->process, call->message,
                            test_of(snapshot, call->sites[MISUSE_CALL]),
                            .is_double_free = call->is_double_free};
    for (size_t i = 0; i < MISUSE_STACK_COUNT; i++)
        misuse.stacks[i] = symbols_site(snapshot, call->sites[i]);
    ARRAY_APPEND(conduct->misuses, misuse);
}

static void count(struct profile *profile, const struct stack *stack, struct amount amount)
{
    if (amount.blocks > 0)
        amount_add(&profile_group(profile, stack, false)->seen, amount);
}

static void add_heap_profile(struct conduct *conduct, struct snapshot *snapshot)
{
    struct amount peak = {0};
    for (size_t i = 0; i < snapshot->uses.count; i++)
        amount_add(&peak, snapshot->uses.items[i].at_peak);
    bool highest = !conduct->has_heap_profile || peak.bytes > conduct->peak.total.bytes;
    conduct->has_heap_profile = true;
    if (highest) {
        profile_free(&conduct->peak);
        conduct->peak = (struct profile){.total = peak};
        conduct->peak_process = snapshot->process;
    }
    for (size_t i = 0; i < snapshot->uses.count; i++) {
        const struct site_use *use = &snapshot->uses.items[i];
        const struct stack *stack = symbols_site(snapshot, use->site);
        count(&conduct->allocated, stack, use->allocated);
        if (highest)
            count(&conduct->peak, stack, use->at_peak);
    }
}

void conduct_add(struct conduct *conduct, struct snapshot *snapshot)
{
    if (snapshot->bad_call.message)
        add_misuse(conduct, snapshot);
    if (snapshot->uses.count > 0)
        add_heap_profile(conduct, snapshot);
    conduct->has_descriptors |= snapshot->descriptors.count > 0;
    for (size_t i = 0; i < snapshot->descriptors.count; i++) {
        const struct descriptor *open = &snapshot->descriptors.items[i];
        ARRAY_APPEND(conduct->descriptors,
                     (struct open_descriptor){snapshot->process, open->number, open->target,
                                              test_of(snapshot, open->site),
                                              symbols_site(snapshot, open->site)});
    }
}

static int compare_by_blocks(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left;
    const struct group *b = *(const struct group *const *)right;
    int order = COMPARE(b->seen.blocks, a->seen.blocks);
    return order ? order : COMPARE(a->arrival, b->arrival);
}

void conduct_finish(struct conduct *conduct)
{
    profile_sort(&conduct->peak);
    profile_sort(&conduct->allocated);
    ARRAY_SORT(conduct->allocated.groups, compare_by_blocks);
}

void conduct_free(struct conduct *conduct)
{
    free(conduct->misuses.items);
    free(conduct->descriptors.items);
    profile_free(&conduct->peak);
    profile_free(&conduct->allocated);
}

const char *conduct_stack_title(const struct misuse *misuse, enum misuse_stack which)
{
    bool known = misuse->stacks[which]->count > 0;
    if (which == MISUSE_CALL)
        return "This call";
    if (which == MISUSE_ALLOCATION)
        return known ? "The block was allocated at" : "No allocation is known at that address";
    if (known)
        return "The block was first freed at";
    return misuse->is_double_free ? "The first free was not recorded; --heap-profile records all"
                                  : NULL;
}
