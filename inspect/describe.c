#include "inspect/describe.h"

#include "base/address_map.h"
#include "base/print.h"
#include "inspect/losses.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

static uint32_t serial_number;
static char executable[SNAPSHOT_MAX_STRING_BYTES];

#define put_numbers(encoder, ...) \
    put_number_list(encoder, (const uint64_t[]){__VA_ARGS__}, \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void put_number_list(struct snapshot_encoder *encoder, const uint64_t *numbers, size_t count)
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
    static char line[SNAPSHOT_MAX_STRING_BYTES];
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
    put_numbers(encoder, (uint64_t)os_pid(), parent > 0 ? (uint64_t)parent : 0,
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

static void describe_setting(struct snapshot_encoder *encoder, const char *name, const char *value)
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
        put_numbers(encoder, i ? upper_ns / 2 : 0,
                    i + 1 < STALL_BUCKETS ? upper_ns
                                          : max_size(upper_ns, statistics->longest_stall_ns),
                    count);
    }
}

void describe_statistics(struct snapshot_encoder *encoder, const struct subject *subject)
{
    const struct statistics *statistics = collector_statistics(subject->collector);
    describe_setting(encoder, "mode",
                     subject->checked ? "check" : options_mode_name(subject->options->mode));
    describe_setting(encoder, "marking",
                     statistics->cycles ? options_marking_name(statistics->marking) : "none");
    statistics_each(statistics, describe_counter, encoder);
    describe_stalls(encoder, statistics);
    reason why = statistics->skip_reason;
    if (why) {
        snapshot_put_record(encoder, SNAPSHOT_STAND_DOWN);
        snapshot_put_string(encoder, why);
        put_numbers(encoder, statistics->skipped, 1);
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
    snapshot_put_record(encoder, SNAPSHOT_SITE);
    put_numbers(encoder, name, sites_frame_count(id));
    for (size_t i = 0; i < sites_frame_count(id); i++) {
        const struct unwind_rule *frame = sites_frame(id, i);
        put_numbers(encoder, frame->module ? frame->module->id : 0, frame->address + 1);
    }
    if (test)
        snapshot_put_string(encoder, test_marks_name(test));
    return name;
}

static void describe_losses(struct snapshot_encoder *encoder, site_id id,
                            const struct loss losses[LOSS_KIND_COUNT])
{
    for (const struct loss *loss = losses; loss < losses + LOSS_KIND_COUNT; loss++) {
        if (!loss->blocks && !loss->bytes)
            continue;
        describe_site(encoder, id, 0);
        snapshot_put_record(encoder, SNAPSHOT_RECLAIMED);
        put_numbers(encoder, id, loss == &losses[LOSS_INDIRECT], loss->blocks, loss->bytes,
                    loss->estimated_blocks, loss->estimated_bytes, loss->cycles);
    }
}

static void describe_site_losses(void *encoder, site_id id)
{
    describe_losses(encoder, id, sites_at(id)->reclaimed);
}

void describe_reclaimed(struct snapshot_encoder *encoder, const struct subject *subject)
{
    if (subject->checked)
        return;
    struct loss unsampled[LOSS_KIND_COUNT];
    losses_unsampled(&subject->collector->statistics, unsampled);
    describe_losses(encoder, 0, unsampled);
    sites_each(describe_site_losses, encoder);
}

static void describe_module(void *encoder, const struct module *module)
{
    const struct module_identity *identity = &module->identity;
    uint64_t flags =
        (module->path[0] ? 0 : SNAPSHOT_MODULE_EXECUTABLE) |
        (module_is_loaded(module) ? 0 : SNAPSHOT_MODULE_UNLOADED) |
        (identity->range.start == modules_loader_range().start ? SNAPSHOT_MODULE_LOADER : 0);
    snapshot_put_record(encoder, SNAPSHOT_MODULE);
    put_numbers(encoder, module->id, flags, identity->range.start, identity->range.end,
                identity->bias);
    snapshot_put_bytes(encoder, identity->build_id, identity->build_id_bytes);
    snapshot_put_string(encoder, module->path[0] ? module->path : executable);
}

void describe_modules(struct snapshot_encoder *encoder)
{
    /* The executable and the loader are listed even if no stack and no root lies in them. */
    modules_at(getauxval(AT_ENTRY));
    modules_loader_range();
    modules_each(describe_module, encoder);
}
