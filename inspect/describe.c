#include "inspect/describe.h"

#include "base/address_map.h"
#include "base/print.h"
#include "collector/audit.h"
#include "inspect/history.h"
#include "inspect/losses.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

static uint32_t serial_number;
static char executable[SNAPSHOT_MAX_STRING_BYTES];

void describe_number_list(struct snapshot_encoder *encoder, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        snapshot_put_number(encoder, numbers[i]);
}

/* thread-self still answers once the main thread has ended. It names ld.so if the program was
 * started through that, which the kernel then gave no interpreter. */
static void find_executable(void)
{
    long length = getauxval(AT_BASE) ? os_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe",
                                               executable, sizeof executable - 1)
                                     : 0;
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    if (length > 0)
        executable[length] = '\0';
    else if (!executable[0] && started_as)
        print_format(executable, sizeof executable, "%s", started_as);
}

static void put_command_line(struct snapshot_encoder *encoder)
{
    char line[SNAPSHOT_MAX_STRING_BYTES];
    long length = os_read_file("/proc/thread-self/cmdline", line, sizeof line);
    while (length > 0 && !line[length - 1])
        length--;
    for (long i = 0; i < length; i++)
        if (!line[i])
            line[i] = ' ';
    snapshot_put_string(encoder, length > 0 ? line : executable);
}

void describe_process(struct snapshot_encoder *encoder, const struct subject *subject,
                      uint64_t flags)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    long parent = os_call(SYS_getppid);
    if (!(flags & SNAPSHOT_PROCESS_NO_GRAPH))
        serial_number++;
    find_executable();
    snapshot_put_record(encoder, SNAPSHOT_PROCESS);
    describe_numbers(encoder, (uint64_t)os_pid(), parent > 0 ? (uint64_t)parent : 0,
                     (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec,
                     flags | (subject->checked ? SNAPSHOT_PROCESS_EXACT : 0),
                     subject->checked ? 1 : subject->options->sample_bytes);
    snapshot_put_string(encoder, executable);
    put_command_line(encoder);
    if (subject->bypassed)
        describe_incomplete(encoder, subject->bypassed);
}

void describe_incomplete(struct snapshot_encoder *encoder, reason why)
{
    snapshot_put_record(encoder, SNAPSHOT_INCOMPLETE);
    snapshot_put_string(encoder, why);
}

void describe_counter(void *encoder, const char *name, uint64_t value)
{
    snapshot_put_record(encoder, SNAPSHOT_COUNTER);
    snapshot_put_string(encoder, name);
    snapshot_put_number(encoder, value);
}

void describe_setting(struct snapshot_encoder *encoder, const char *name, const char *value)
{
    snapshot_put_record(encoder, SNAPSHOT_SETTING);
    snapshot_put_string(encoder, name);
    snapshot_put_string(encoder, value);
}

void describe_thread(struct snapshot_encoder *encoder, int tid)
{
    char path[48], name[32];
    print_format(path, sizeof path, "/proc/self/task/%d/comm", tid);
    long length = os_read_file(path, name, sizeof name);
    snapshot_put_record(encoder, SNAPSHOT_THREAD);
    snapshot_put_number(encoder, (uint64_t)tid);
    snapshot_put_bytes(encoder, name, length > 0 ? (size_t)length - 1 : 0);
}

static void describe_stalls(struct snapshot_encoder *encoder, const struct statistics *statistics)
{
    for (size_t i = 0; i < STALL_BUCKETS; i++) {
        uint64_t count = statistics->stall_buckets[i], upper_ns = US_NS << i;
        if (!count)
            continue;
        snapshot_put_record(encoder, SNAPSHOT_STALLS);
        describe_numbers(encoder, i ? upper_ns / 2 : 0,
                         i + 1 < STALL_BUCKETS ? upper_ns
                                               : max_size(upper_ns, statistics->longest_stall_ns),
                         count);
    }
}

static void describe_audit(struct snapshot_encoder *encoder, const struct audit *audit)
{
    describe_setting(encoder, "audit", audit_has_evidence(audit) ? "unsafe" : "no evidence");
    describe_counter(encoder, "condemned_blocks", audit->blocks);
    describe_counter(encoder, "condemned_bytes", audit->bytes);
    describe_counter(encoder, "condemned_freed", audit->freed);
    describe_counter(encoder, "condemned_written", audit->written);
    describe_counter(encoder, "condemned_read", audit->read);
    describe_counter(encoder, "condemned_watched_bytes", audit_watched_bytes(audit));
    describe_counter(encoder, "condemned_pointed_to_again", audit->seen_again);
}

void describe_statistics(struct snapshot_encoder *encoder, const struct subject *subject)
{
    const struct statistics *statistics = collector_statistics(subject->collector);
    describe_setting(encoder, "mode",
                     subject->checked ? "check" : options_mode_name(subject->options->mode));
    describe_setting(encoder, "marking",
                     statistics->cycles ? options_marking_name(statistics->marking) : "none");
    reason trouble = statistics->shelf_trouble;
    if (trouble)
        describe_setting(encoder, "shelf_trouble", trouble);
    statistics_each(statistics, describe_counter, encoder);
    describe_stalls(encoder, statistics);
    describe_counter(encoder, "limit_bytes", subject->options->limit_bytes);
    if (subject->collector->audit)
        describe_audit(encoder, subject->collector->audit);
    history_describe(encoder, subject);
}

void describe_memory(struct snapshot_encoder *encoder, const struct subject *subject)
{
    struct residence residence = residence_read();
    history_note_memory(subject, &residence);
    residence_describe(encoder, subject, &residence);
}

void describe_frames(struct snapshot_encoder *encoder, uint64_t name, size_t count)
{
    snapshot_put_record(encoder, SNAPSHOT_SITE);
    describe_numbers(encoder, name, count);
    for (size_t i = 0; i < count; i++) {
        const struct unwind_rule *frame = sites_frame((site_id)name, i);
        describe_numbers(encoder, frame->module ? frame->module->id : 0, frame->address + 1);
    }
}

/* Whether the snapshot lacks it, which from now on it does not. */
static bool is_new(struct snapshot_encoder *encoder, uint64_t name)
{
    static struct address_map in_tests; /* to the serial number of the last snapshot */
    if (name <= UINT32_MAX) {
        uint32_t last = sites_at((site_id)name)->described_in;
        sites_at((site_id)name)->described_in = serial_number;
        return last != serial_number;
    }
    const struct address_entry *entry = address_map_get(&in_tests, name);
    if (entry && entry->values[0] == serial_number)
        return false;
    encoder->failed |= !address_map_put(&in_tests, (struct address_entry){name, {serial_number}});
    return true;
}

uint64_t describe_site(struct snapshot_encoder *encoder, site_id id, test_id test)
{
    uint64_t name = (uint64_t)test << 32 | id;
    if (!name || !is_new(encoder, name))
        return name;
    describe_frames(encoder, name, sites_frame_count(id));
    if (test)
        snapshot_put_string(encoder, test_marks_name(test));
    return name;
}

void describe_losses(struct snapshot_encoder *encoder, site_id id,
                     const struct loss losses[LOSS_KIND_COUNT])
{
    for (const struct loss *loss = losses; loss < losses + LOSS_KIND_COUNT; loss++) {
        if (!loss->blocks && !loss->bytes)
            continue;
        snapshot_put_record(encoder, SNAPSHOT_RECLAIMED);
        describe_numbers(encoder, id, loss == &losses[LOSS_INDIRECT], loss->blocks, loss->bytes,
                         loss->estimated_blocks, loss->estimated_bytes, loss->cycles);
    }
}

static void describe_site_losses(void *encoder, site_id id)
{
    const struct loss *losses = sites_at(id)->reclaimed;
    if (losses[LOSS_DIRECT].blocks || losses[LOSS_INDIRECT].blocks)
        describe_site(encoder, id, 0);
    describe_losses(encoder, id, losses);
}

void describe_reclaimed(struct snapshot_encoder *encoder, const struct subject *subject)
{
    if (subject->checked)
        return;
    struct loss unsampled[LOSS_KIND_COUNT];
    losses_unsampled(unsampled);
    describe_losses(encoder, 0, unsampled);
    sites_each(describe_site_losses, encoder);
}

void describe_module(struct snapshot_encoder *encoder, const struct module *module, uint64_t flags)
{
    const struct module_identity *identity = &module->identity;
    flags |= (module->path[0] ? 0 : SNAPSHOT_MODULE_EXECUTABLE) |
             (identity->range.start == modules_loader_range().start ? SNAPSHOT_MODULE_LOADER : 0);
    snapshot_put_record(encoder, SNAPSHOT_MODULE);
    describe_numbers(encoder, module->id, flags, identity->range.start, identity->range.end,
                     identity->bias);
    snapshot_put_bytes(encoder, identity->build_id, identity->build_id_bytes);
    snapshot_put_string(encoder, module->path[0] ? module->path : executable);
}

static void describe_seen_module(void *encoder, const struct module *module)
{
    describe_module(encoder, module, module_is_loaded(module) ? 0 : SNAPSHOT_MODULE_UNLOADED);
}

void describe_modules(struct snapshot_encoder *encoder)
{
    /* The executable and the loader are listed even if no stack and no root lies in them. */
    modules_at(getauxval(AT_ENTRY));
    modules_loader_range();
    modules_each(describe_seen_module, encoder);
}
