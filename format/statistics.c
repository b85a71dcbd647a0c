#include "format/statistics.h"

#include "base/print.h"

#include <string.h>
#include <tracegc/tracegc.h>

void statistics_add_stall(struct statistics *statistics, uint64_t stall_ns)
{
    size_t bucket = stall_ns < US_NS ? 0 : log2_floor(stall_ns / US_NS) + 1;
    statistics->stall_buckets[min_size(bucket, STALL_BUCKETS - 1)]++;
    statistics->stalls++;
    statistics->total_stall_ns += stall_ns;
    uint64_t longest = statistics->longest_stall_ns;
    while (stall_ns > longest &&
           !atomic_compare_exchange_weak(&statistics->longest_stall_ns, &longest, stall_ns))
        continue;
}

void statistics_each(const struct statistics *statistics,
                     void (*visit)(void *argument, const char *name, uint64_t value),
                     void *argument)
{
#define VISIT(name, line, api) visit(argument, #name, statistics->name);
    EACH_STATISTIC(VISIT)
}

static const char *marking_name(const struct statistics *statistics)
{
    enum marking marking = statistics->marking;
    return options_marking_name(marking == MARKING_AUTO ? MARKING_STOP : marking);
}

struct line {
    char text[400];
    size_t length, fields;
    const char *marking;
};

/* The line gives times in microseconds, and the marking method as its fourth field. */
static void add_to_line(struct line *line, const char *name, uint64_t value)
{
    size_t stem = size_beyond(strlen(name), strlen("_ns"));
    bool is_time = strcmp(name + stem, "_ns") == 0, fourth_is_next = ++line->fields == 3;
    line->length += print_format(line->text + line->length, sizeof line->text - line->length,
                                 " %.*s%s=%lu%s%s", (int)stem, name, is_time ? "_us" : name + stem,
                                 is_time ? value / US_NS : value, fourth_is_next ? " marking=" : "",
                                 fourth_is_next ? line->marking : "");
}

#define IN_LINE(name) add_to_line(&line, #name, statistics->name);
#define NOT_IN_LINE(name)

void statistics_print_line(const struct statistics *statistics)
{
    struct line line = {.marking = marking_name(statistics)};
#define PRINT(name, line, api) line(name)
    EACH_STATISTIC(PRINT)
    print_event("%s", line.text + 1);
}

#define IN_API(name) stats->name = statistics->name;
#define NOT_IN_API(name)

void statistics_fill_in(const struct statistics *statistics, struct tracegc_stats *stats)
{
#define FILL_IN(name, line, api) api(name)
    EACH_STATISTIC(FILL_IN)
    stats->marking = marking_name(statistics);
    stats->skip_reason = statistics->skip_reason;
}
