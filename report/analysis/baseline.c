#include "report/analysis/baseline.h"

#include <stdlib.h>
#include <string.h>

typedef ARRAY(struct baseline_entry *) entry_list;

/* One place in the source that leaks, however deep the recursion that led there. */
struct place {
    size_t index;
    struct outline outline;
    struct amount amount;
};

static struct place *place_of(struct table *places, const struct group *group, enum naming naming)
{
    const struct frame *frames[OUTLINE_NAMES] = {0};
    struct outline outline = outline_of(group->stack, naming, frames);
    /* Nameless frames all repeat one name, so only the whole stack tells their leaks apart. */
    bool nameless = false, added;
    for (size_t i = 0; i < outline.count; i++)
        nameless |= !*frames[i]->function && !frame_in_runtime(frames[i]);
    struct place *place =
        nameless ? table_get(places, &group->stack, sizeof(void *), sizeof *place, &added)
                 : table_get(places, frames, sizeof frames, sizeof *place, &added);
    if (added)
        *place = (struct place){places->values.count - 1, .outline = outline};
    return place;
}

/* Entry i is for the place with that index. */
static struct baseline list_places(struct table *places, const struct profile *lost,
                                   enum naming naming)
{
    for (size_t i = 0; i < lost->table.values.count; i++) {
        const struct group *group = lost->table.values.items[i];
        if (group->stack->count > 0)
            amount_add(&place_of(places, group, naming)->amount, group->seen);
    }
    struct baseline found = {0};
    for (size_t i = 0; i < places->values.count; i++) {
        const struct place *place = places->values.items[i];
        uint64_t block_bytes =
            place->amount.blocks ? place->amount.bytes / place->amount.blocks : 0;
        ARRAY_APPEND(found.entries,
                     (struct baseline_entry){outline_fingerprint(&place->outline), place->outline,
                                             .block_bytes = block_bytes});
    }
    return found;
}

enum pass { PASS_SAME, PASS_OTHER_SIZE, PASS_REBUILT };

/* Gives a partner to each entry of `found` that lacks one and has one in `listed` by this pass. */
static void pair_up(struct baseline *listed, struct baseline *found, enum pass pass,
                    struct baseline_entry **partners)
{
    struct table lists = {0};
    struct baseline *sides[] = {listed, found};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side]->entries.count; i++) {
            struct baseline_entry *entry = &sides[side]->entries.items[i];
            if (entry->match != MATCH_NONE)
                continue;
            uint64_t key[] = {pass == PASS_REBUILT ? 0 : (uintptr_t)entry->fingerprint,
                              pass == PASS_OTHER_SIZE ? 0 : entry->block_bytes};
            entry_list *list = table_get(&lists, key, sizeof key, sizeof *list, NULL);
            if (side == 0)
                ARRAY_APPEND(*list, entry);
            for (size_t j = 0; side == 1 && !partners[i] && j < list->count; j++) {
                struct baseline_entry *other = list->items[j];
                if (pass == PASS_REBUILT && !outline_is_rebuilt(&entry->outline, &other->outline))
                    continue;
                entry->match = other->match = pass == PASS_REBUILT ? MATCH_REBUILT : MATCH_EXACT;
                partners[i] = other;
                list->items[j] = list->items[--list->count];
            }
        }
    }
    for (size_t i = 0; i < lists.values.count; i++)
        free(((entry_list *)lists.values.items[i])->items);
    table_free(&lists);
}

/* When one fingerprint has more leaks than entries, the sizes suggest which is the new one. Returns
 * the partner of each entry of `found`, or null, for the caller to free. */
static struct baseline_entry **match_entries(struct baseline *listed, struct baseline *found,
                                             enum pass last_pass)
{
    struct baseline_entry **partners = memory_zeroed(found->entries.count, sizeof(void *));
    for (size_t i = 0; i < listed->entries.count; i++)
        listed->entries.items[i].match = MATCH_NONE;
    for (enum pass pass = PASS_SAME; pass <= last_pass; pass++)
        pair_up(listed, found, pass, partners);
    return partners;
}

void baseline_apply(struct baseline *baseline, struct profile *lost)
{
    if (baseline->entries.count == 0)
        return;
    enum naming naming = NAMING_WITHOUT_RUST;
    for (size_t i = 0; i < baseline->entries.count; i++)
        if (baseline->entries.items[i].outline.has_builds)
            naming = NAMING_PLAIN;
    struct table places = {0};
    struct baseline found = list_places(&places, lost, naming);
    struct baseline_entry **partners = match_entries(baseline, &found, PASS_REBUILT);
    for (size_t i = 0; i < lost->table.values.count; i++) {
        struct group *group = lost->table.values.items[i];
        group->known = group->stack->count > 0 && partners[place_of(&places, group, naming)->index];
    }
    free(partners);
    baseline_free(&found);
    table_free(&places);
}

static bool has_program(const struct baseline_entry *entry, const char *program)
{
    for (size_t i = 0; i < entry->programs.count; i++)
        if (entry->programs.items[i] == program)
            return true;
    return false;
}

bool baseline_is_stale(const struct baseline_entry *entry, const char *program)
{
    return entry->match == MATCH_NONE &&
           (entry->programs.count == 0 || has_program(entry, program));
}

struct baseline baseline_of(const struct profile *lost, const char *program)
{
    struct table places = {0};
    struct baseline found = list_places(&places, lost, NAMING_PLAIN);
    for (size_t i = 0; program && i < found.entries.count; i++)
        ARRAY_APPEND(found.entries.items[i].programs, program);
    table_free(&places);
    return found;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void merge_entry(struct baseline_entry *entry, const struct baseline_entry *other)
{
    for (size_t i = 0; i < other->programs.count; i++)
        if (!has_program(entry, other->programs.items[i]))
            ARRAY_APPEND(entry->programs, other->programs.items[i]);
    ARRAY_SORT(entry->programs, compare_texts);
    /* So that the file does not depend on which test ended first. */
    if (other->block_bytes < entry->block_bytes)
        entry->block_bytes = other->block_bytes;
    if (other->outline.has_builds)
        entry->outline = other->outline;
}

void baseline_merge(struct baseline *baseline, struct baseline *more)
{
    struct baseline_entry **partners = match_entries(baseline, more, PASS_OTHER_SIZE);
    for (size_t i = 0; i < more->entries.count; i++)
        if (partners[i])
            merge_entry(partners[i], &more->entries.items[i]);
    for (size_t i = 0; i < more->entries.count; i++) {
        if (!partners[i]) {
            ARRAY_APPEND(baseline->entries, more->entries.items[i]);
            more->entries.items[i].programs.items = NULL;
        }
    }
    free(partners);
    baseline_free(more);
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->entries.count; i++)
        free(baseline->entries.items[i].programs.items);
    free(baseline->entries.items);
    *baseline = (struct baseline){0};
}
