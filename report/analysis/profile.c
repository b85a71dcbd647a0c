#include "report/analysis/profile.h"

#include <stdlib.h>

struct group *profile_group(struct profile *profile, const struct stack *stack, bool indirect)
{
    uint64_t key[] = {(uintptr_t)stack, indirect};
    bool added;
    struct group *group = table_get(&profile->table, key, sizeof key, sizeof *group, &added);
    if (added)
        *group = (struct group){stack, indirect, .arrival = profile->table.values.count};
    return group;
}

static uint64_t whole_number(double estimate, uint64_t at_least)
{
    uint64_t rounded = estimate < 0x1p62 ? (uint64_t)(estimate + 0.5) : (uint64_t)1 << 62;
    return rounded > at_least ? rounded : at_least;
}

struct amount group_amount(const struct group *group)
{
    return (struct amount){whole_number(group->estimate.bytes, group->seen.bytes),
                           whole_number(group->estimate.blocks, group->seen.blocks)};
}

bool group_is_estimate(const struct group *group)
{
    return group_amount(group).bytes != group->seen.bytes;
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(const struct group *const *)left;
    const struct group *b = *(const struct group *const *)right;
    if (a->indirect != b->indirect)
        return COMPARE(a->indirect, b->indirect);
    int order =
        COMPARE(group_amount(b).bytes + b->held.bytes, group_amount(a).bytes + a->held.bytes);
    return order ? order : COMPARE(a->arrival, b->arrival);
}

void profile_sort(struct profile *profile)
{
    struct amount explained = {0};
    profile->groups.count = 0;
    profile->total = profile->unexplained = explained;
    for (size_t i = 0; i < profile->table.values.count; i++) {
        struct group *group = profile->table.values.items[i];
        if (group->known)
            continue;
        amount_add(&profile->total, group->seen);
        if (group->stack->count > 0) {
            ARRAY_APPEND(profile->groups, group);
            amount_add(&explained, group_amount(group));
        }
    }
    ARRAY_SORT(profile->groups, compare_groups);
    if (profile->total.bytes > explained.bytes && profile->total.blocks > explained.blocks)
        profile->unexplained = (struct amount){profile->total.bytes - explained.bytes,
                                               profile->total.blocks - explained.blocks};
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->table.values.count; i++)
        free(((struct group *)profile->table.values.items[i])->shares.items);
    table_free(&profile->table);
    free(profile->groups.items);
}
