#include "scan/memory/exclusions.h"

#include "base/proc_text.h"

#include <limits.h>

enum { MOST_RANGES = 256 };

/* A copy, since a daemon may write its title over the environment. Each name ends with a zero. */
static char names[PATH_MAX];
static size_t names_bytes;

static struct {
    _Atomic uintptr_t start, end; /* the end is 0 while vacant, and claims the place */
} ranges[MOST_RANGES];

void exclusions_set_names(const char *list, size_t length)
{
    for (size_t i = 0; i <= length && i < sizeof names; i++) {
        bool begins = !names_bytes || !names[names_bytes - 1];
        if (i < length && list[i] != ',') {
            if (!begins || list[i] != ' ')
                names[names_bytes++] = list[i];
        } else if (!begins) {
            while (names[names_bytes - 1] == ' ')
                names_bytes--;
            names[names_bytes++] = '\0';
        }
    }
}

bool exclusions_add(struct range range)
{
    for (size_t i = 0; range_bytes(range) && i < MOST_RANGES; i++) {
        uintptr_t vacant = 0;
        if (atomic_compare_exchange_strong(&ranges[i].end, &vacant, range.end)) {
            ranges[i].start = range.start;
            return true;
        }
    }
    return false;
}

bool exclusions_remove(struct range range)
{
    for (size_t i = 0; range_bytes(range) && i < MOST_RANGES; i++) {
        uintptr_t end = range.end;
        if (ranges[i].start == range.start &&
            atomic_compare_exchange_strong(&ranges[i].end, &end, 0))
            return true;
    }
    return false;
}

bool exclusions_cover(const struct mapping *mapping)
{
    bool is_shared = mapping->kind == MAPPING_SHARED_MEMORY || mapping->kind == MAPPING_SHARED_FILE;
    for (const char *name = names; name < names + names_bytes; name += strlen(name) + 1)
        if (strcmp(name, "shared") == 0 ? is_shared : proc_text_starts(mapping->name, name))
            return true;
    return is_shared && exclusions_hold(mapping->range);
}

bool exclusions_hold(struct range range)
{
    for (size_t i = 0; i < MOST_RANGES; i++)
        if (ranges[i].start <= range.start && range.end <= ranges[i].end)
            return true;
    return false;
}

void exclusions_each_range(range_fn *visit, void *argument)
{
    for (size_t i = 0; i < MOST_RANGES; i++)
        if (ranges[i].end)
            visit(argument, (struct range){ranges[i].start, ranges[i].end});
}
