#include "report/output/prometheus.h"

#include <inttypes.h>
#include <string.h>

#include "report/service/account.h"
#include "report/service/health.h"
#include "report/support/text.h"

/* Every fourth power of two, as the library's own buckets end at powers of two. */
enum { FIRST_BUCKET_NS = 64000, BUCKET_FACTOR = 4, BUCKETS = 8 };

struct series {
    FILE *stream;
    const struct metric *metric;
    uint64_t pid;
    const char *program;
};

struct metric {
    const char *name, *type, *help;
    void (*put)(const struct series *series, const struct member *member);
    const char *counter; /* for put_counter */
};

/* A [clean-text] has no line break. */
static void put_label(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, ",%s=\"", name);
    for (; *value; value++)
        fprintf(stream, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
    fputc('"', stream);
}

/* `label` may be null. */
static void put_sample(const struct series *series, const char *suffix, const char *label,
                       const char *label_value, const char *value)
{
    fprintf(series->stream, "tracegc_%s%s{pid=\"%" PRIu64 "\"", series->metric->name, suffix,
            series->pid);
    put_label(series->stream, "program", series->program);
    if (label)
        put_label(series->stream, label, label_value);
    fprintf(series->stream, "} %s\n", value);
}

static const char *whole(uint64_t number)
{
    return text_format("%" PRIu64, number);
}

static const char *seconds(uint64_t ns)
{
    return text_format("%.12g", (double)ns / 1e9);
}

static void put_counter(const struct series *series, const struct member *member)
{
    const char *name = series->metric->counter;
    uint64_t number = service_counter(&member->snapshot, name);
    if (number != UNKNOWN)
        put_sample(series, "", NULL, NULL, strstr(name, "_ns") ? seconds(number) : whole(number));
}

static void put_live(const struct series *series, const struct member *member)
{
    if (snapshot_counter(&member->snapshot, "cycles"))
        put_counter(series, member);
}

static void put_limit(const struct series *series, const struct member *member)
{
    if (snapshot_counter(&member->snapshot, "limit_bytes"))
        put_counter(series, member);
}

static void put_up(const struct series *series, const struct member *member)
{
    put_sample(series, "", NULL, NULL, member && member->life != LIFE_KILLED ? "1" : "0");
}

static void put_mode(const struct series *series, const struct member *member)
{
    const char *mode = service_setting(&member->snapshot, "mode");
    if (mode)
        put_sample(series, "", "mode", mode, "1");
}

static void put_health(const struct series *series, const struct member *member)
{
    enum condition found = health_of(member).condition;
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        put_sample(series, "", "state", health_name(condition), condition == found ? "1" : "0");
}

static void put_stand_down(const struct series *series, const struct member *member)
{
    const char *reason = service_stand_down(&member->snapshot);
    if (reason)
        put_sample(series, "", "reason", reason, "1");
}

static void put_resident(const struct series *series, const struct member *member)
{
    struct account account = account_of(&member->snapshot, UNKNOWN);
    for (enum part part = 0; part < PART_COUNT; part++)
        if (account.bytes[part] != UNKNOWN)
            put_sample(series, "", "part", account_part_key(part), whole(account.bytes[part]));
}

static uint64_t stalls_up_to(const struct snapshot *snapshot, uint64_t bound_ns)
{
    uint64_t count = 0;
    for (size_t i = 0; i < snapshot->stalls.count; i++)
        count += snapshot->stalls.items[i].to_ns <= bound_ns ? snapshot->stalls.items[i].count : 0;
    return count;
}

static void put_stalls(const struct series *series, const struct member *member)
{
    const struct snapshot *snapshot = &member->snapshot;
    uint64_t bound_ns = FIRST_BUCKET_NS;
    for (int i = 0; i < BUCKETS; i++, bound_ns *= BUCKET_FACTOR)
        put_sample(series, "_bucket", "le", seconds(bound_ns),
                   whole(stalls_up_to(snapshot, bound_ns)));
    const char *all = whole(stalls_up_to(snapshot, UINT64_MAX));
    put_sample(series, "_bucket", "le", "+Inf", all);
    put_sample(series, "_sum", NULL, NULL, seconds(snapshot_counter(snapshot, "total_stall_ns")));
    put_sample(series, "_count", NULL, NULL, all);
}

static const struct metric metrics[] = {
    {"up", "gauge", "Whether the process answered.", put_up, NULL},
    {"mode", "gauge", "The mode that is in force.", put_mode, NULL},
    {"health", "gauge", "1 for the state that the process is in.", put_health, NULL},
    {"standing_down", "gauge", "Why the last cycle was skipped.", put_stand_down, NULL},
    {"resident_bytes", "gauge", "Resident memory, by where it is.", put_resident, NULL},
    {"swapped_bytes", "gauge", "Memory that is swapped out.", put_counter, "swapped_bytes"},
    {"heap_bytes", "gauge", "What the heap holds from the system.", put_counter, "heap_bytes"},
    {"used_bytes", "gauge", "What is allocated, live or lost.", put_counter, "used_bytes"},
    {"live_bytes", "gauge", "What the last cycle left.", put_live, "live_bytes"},
    {"limit_bytes", "gauge", "The limit option.", put_limit, "limit_bytes"},
    {"open_descriptors", "gauge", "Open file descriptors.", put_counter, "descriptors"},
    {"cycles_total", "counter", "Cycles that were completed.", put_counter, "cycles"},
    {"skipped_cycles_total", "counter", "Cycles that were skipped.", put_counter, "skipped"},
    {"reclaimed_bytes_total", "counter", "Lost and reclaimed.", put_counter, "reclaimed_bytes"},
    {"reclaimed_blocks_total", "counter", "The same in blocks.", put_counter, "reclaimed_blocks"},
    {"condemned_bytes_total", "counter", "What the audit would have reclaimed.", put_counter,
     "condemned_bytes"},
    {"last_cycle_age_seconds", "gauge", "Time since a cycle was completed.", put_counter,
     "last_cycle_age_ns"},
    {"longest_stall_seconds", "gauge", "The longest stall.", put_counter, "longest_stall_ns"},
    {"stall_seconds", "histogram", "Times that a thread lost to a cycle.", put_stalls, NULL},
};

void prometheus_write(FILE *stream, const struct service *service)
{
    for (size_t i = 0; stream && i < sizeof metrics / sizeof *metrics; i++) {
        const struct metric *metric = &metrics[i];
        fprintf(stream, "# HELP tracegc_%s %s\n# TYPE tracegc_%s %s\n", metric->name, metric->help,
                metric->name, metric->type);
        /* Records may have a pid more than once, and a series must not come twice. */
        struct table seen = {0};
        for (size_t j = service->members.count; j-- > 0;) {
            const struct member *member = &service->members.items[j];
            const struct process *process = &member->snapshot.process;
            bool added;
            table_get(&seen, &process->pid, sizeof process->pid, 1, &added);
            if (added)
                metric->put(&(struct series){stream, metric, process->pid,
                                             text_base_name(process->executable)},
                            member);
        }
        table_free(&seen);
        for (size_t j = 0; metric->put == put_up && j < service->absentees.count; j++) {
            const struct absentee *absentee = &service->absentees.items[j];
            if (absentee->pid)
                put_up(&(struct series){stream, metric, absentee->pid, absentee->name}, NULL);
        }
    }
}
