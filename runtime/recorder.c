#include "runtime/recorder.h"

#include "base/glibc.h"
#include "base/print.h"
#include "inspect/dump.h"
#include "inspect/history.h"
#include "inspect/record_file.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "scan/sandbox/sandbox.h"

#include <string.h>

enum { TIME_SHARE = 400, QUOTED_BYTES = 100 };
#define PERIOD_NS SECOND_NS
#define USUAL_COST_NS (250 * US_NS)
/* A process that ends sooner, with no cycle, has nothing to add as it does. */
#define SHORT_LIFE_NS (200 * MS_NS)
#define SMALL_HEAP_BYTES (4 * MIB)
#define LITTLE_LOSS_BYTES MIB

static _Atomic bool recording;
static bool is_forked, has_seats;
static uint64_t start_ns;

/* As of the latest update. Anyone may read it, as a hint. */
static struct {
    _Atomic uint64_t time_ns, rested_ns;
    _Atomic size_t used_bytes;
    uint64_t cost_ns, reclaimed_bytes, cycles;
    reason skip_reason;
} last;

static void complain(long error)
{
    struct option_text directory = instance.options.record;
    recording = false;
    print_event("keeping no record in %.*s: %s", (int)min_size(directory.length, QUOTED_BYTES),
                directory.start, glibc_describe_error((int)-error));
}

static void note_update(uint64_t began_ns)
{
    const struct statistics *statistics = &instance.collector.statistics;
    last.time_ns = os_now_ns();
    /* One update that lost its CPU must not leave the record stale for long. */
    last.rested_ns = last.time_ns + TIME_SHARE * min_size(last.time_ns - began_ns,
                                                          2 * last.cost_ns + USUAL_COST_NS);
    last.cost_ns = last.time_ns - began_ns;
    last.used_bytes = heap_used_bytes(&instance.heap);
    last.reclaimed_bytes = statistics->reclaimed_bytes;
    last.cycles = statistics->cycles;
    last.skip_reason = statistics->skip_reason;
}

static void update(enum dump_depth depth)
{
    uint64_t began_ns = os_now_ns();
    long error = !recording || record_file_is_open() ? 0 : record_file_open();
    if (error)
        complain(error);
    struct dump *dump =
        recording ? dump_summary(&instance.subject, depth, RECORD_COPY_BYTES) : NULL;
    if (dump)
        record_file_write(dump_bytes(dump));
    dump_release(dump);
    note_update(began_ns);
}

/* Under a filter that we have not seen, any call might kill. */
static bool run(void (*job)(void *), bool queues)
{
    return recording && !lock_is_held_here() && !sandbox_check_caller() &&
           driver_run(&(struct job){.run = job, .waits = true, .queues = queues});
}

static void update_in_job(void *unused)
{
    (void)unused;
    update(DUMP_WITH_STACKS);
}

void recorder_start(void)
{
    struct option_text directory = instance.options.record;
    if (!directory.length || instance.subject.checked)
        return;
    start_ns = os_now_ns();
    sandbox_check();
    long error = record_file_set_directory(directory.start, directory.length);
    if (error) {
        complain(error);
        return;
    }
    recording = true;
    update(DUMP_BRIEF);
}

void recorder_after_fork_in_child(void)
{
    if (!instance.options.record.length || instance.subject.checked)
        return;
    record_file_after_fork_in_child();
    recording = is_forked = true;
    has_seats = false;
    note_update(start_ns = os_now_ns());
    last.rested_ns = start_ns + SHORT_LIFE_NS / 2;
}

void recorder_poll(size_t used_bytes)
{
    if (LIKELY(!recording) || driver_is_busy())
        return;
    uint64_t now_ns = os_now_ns();
    size_t before = last.used_bytes;
    bool has_news = now_ns > last.time_ns + PERIOD_NS || used_bytes > before + before / 16;
    if ((has_news && now_ns > last.rested_ns) || used_bytes > 4 * before + SMALL_HEAP_BYTES)
        run(update_in_job, false);
}

void recorder_after_cycle(void)
{
    const struct statistics *statistics = &instance.collector.statistics;
    if (recording && !sandbox_check_caller() &&
        (os_now_ns() > last.rested_ns || instance.collector.audit ||
         statistics->skip_reason != last.skip_reason || (statistics->cycles && !last.cycles) ||
         statistics->reclaimed_bytes > last.reclaimed_bytes + last.reclaimed_bytes / 4))
        update(DUMP_WITH_STACKS);
}

void recorder_update_in_job(void)
{
    if (recording)
        update(DUMP_WITH_STACKS);
}

void recorder_update_now(void)
{
    run(update_in_job, true);
}

static void add_seats(void *unused)
{
    (void)unused;
    if (!record_file_is_open())
        update(DUMP_BRIEF);
    record_file_add_seats();
    has_seats = true;
}

void recorder_before_losing_rights(void)
{
    if (!has_seats)
        run(add_seats, true);
}

void recorder_note_exec(bool failed)
{
    if (recording && instance_is_own_process() && !sandbox_check_caller())
        record_file_mark(failed ? RECORD_NOT_ENDED : RECORD_REPLACED);
}

static bool has_nothing_to_tell(void)
{
    const struct statistics *statistics = &instance.collector.statistics;
    bool is_audited = instance.collector.audit && (statistics->cycles || instance.audit.freed ||
                                                   history_count_allocated(0) > SMALL_HEAP_BYTES);
    return statistics->reclaimed_bytes + statistics->shelved_bytes < LITTLE_LOSS_BYTES &&
           !is_audited;
}

static void finish_in_job(void *unused)
{
    (void)unused;
    /* A server that forks for each connection would otherwise fill the directory. */
    if (is_forked && has_nothing_to_tell()) {
        if (record_file_is_open())
            record_file_withdraw();
    } else {
        update(DUMP_WITH_STACKS);
        record_file_mark(RECORD_EXITED);
    }
    recording = false;
}

void recorder_finish(void)
{
    if (!recording || !instance_is_own_process() || sandbox_check_caller())
        return;
    const struct statistics *statistics = &instance.collector.statistics;
    bool is_quiet = has_nothing_to_tell() && !statistics->cycles && !statistics->skipped;
    if (is_quiet && !record_file_is_open())
        return;
    if (!is_quiet || is_forked || os_now_ns() > start_ns + SHORT_LIFE_NS) {
        run(finish_in_job, true);
    } else if (driver_exclude()) {
        record_file_mark(RECORD_EXITED);
        recording = false;
        driver_allow();
    }
}
