#include "report/process/unseen.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "report/analysis/findings.h"
#include "report/process/pools.h"
#include "report/process/presence.h"
#include "report/service/account.h"
#include "report/support/text.h"

/* An idle interpreter has a few megabytes in its pools. Beside a large heap, more is ordinary. */
enum { NOTABLE_BYTES = 16 << 20, NOTABLE_PART_OF_HEAP = 4 };

static bool has_base_name(const char *path, const char *pattern)
{
    return fnmatch(pattern, text_base_name(path), FNM_EXTMATCH) == 0;
}

/* Whether one of the process's files in /proc has such an entry. */
static bool lists(const struct presence *presence, const char *name, int delimiter,
                  const char *pattern)
{
    FILE *file = presence_open(presence->pid, presence->thread, name);
    if (!file)
        return false;
    char *entry = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getdelim(&entry, &capacity, delimiter, file) > 0)
        found = has_base_name(entry, pattern);
    free(entry);
    fclose(file);
    return found;
}

/* Of a process that is gone, only the executable is known. */
static bool has_pool(const struct snapshot *snapshot, const struct pool *pool)
{
    struct presence presence;
    if (!snapshot->live_pid || presence_read(&presence, snapshot->live_pid) != 0)
        return has_base_name(snapshot->process.executable, pool->modules);
    return lists(&presence, "maps", '\n', pool->modules) &&
           !lists(&presence, "environ", '\0', text_format("%s=%s*", pool->variable, pool->value));
}

/* 0 if it is unknown. A precise heap lies outside too, but has a collector. */
static uint64_t bytes_outside(const struct snapshot *snapshot)
{
    uint64_t bytes = account_of(snapshot, UNKNOWN).bytes[PART_OTHER_ANONYMOUS], precise = 0;
    for (size_t i = 0; i < snapshot->precise_heaps.count; i++)
        precise += snapshot->precise_heaps.items[i].mapped_bytes;
    return bytes == UNKNOWN || bytes < precise ? 0 : bytes - precise;
}

/* A service's many processes need each piece of advice once. */
static void add_once(struct service *service, const char *sentence)
{
    for (size_t i = 0; i < service->unseen.count; i++)
        if (service->unseen.items[i] == sentence)
            return;
    ARRAY_APPEND(service->unseen, sentence);
}

void unseen_add(struct service *service, const struct snapshot *snapshot)
{
    /* Such as another allocator. With a graph these are the findings' own reasons. */
    if (snapshot->process.flags & SNAPSHOT_PROCESS_NO_GRAPH)
        for (size_t i = 0; i < snapshot->incomplete.count; i++)
            add_once(service, snapshot->incomplete.items[i]);
    uint64_t outside = bytes_outside(snapshot), used = snapshot_counter(snapshot, "used_bytes");
    bool much_outside = outside >= NOTABLE_BYTES && outside >= used / NOTABLE_PART_OF_HEAP;
    if (much_outside)
        add_once(service,
                 text_format("%s has grown to %s outside the heap, where a leak is "
                             "neither found nor reclaimed",
                             findings_process_label(&snapshot->process), text_size(outside)));
    for (const struct pool *pool = pools_table; pool->runtime; pool++)
        if ((pool->is_in_heap ? used >= NOTABLE_BYTES : much_outside) && has_pool(snapshot, pool))
            add_once(service, text_format("%s keeps objects in a pool of its own: start it with "
                                          "`tracegc run --unpool`, or with %s=%s",
                                          pool->runtime, pool->variable, pool->value));
}
