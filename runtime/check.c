#include "runtime/check.h"

#include "base/print.h"
#include "inspect/capture.h"
#include "inspect/check_events.h"
#include "inspect/check_file.h"
#include "inspect/describe.h"
#include "inspect/heap_profile.h"
#include "inspect/leak_search.h"
#include "inspect/notes.h"
#include "inspect/open_files.h"

#include "inspect/program_symbols.h"
#include "runtime/driver.h"
#include "runtime/instance.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* A thread that exits beside another waits for that one's look, unless it is its own, interrupted.
 */
#define LAST_LOOK_PATIENCE_NS (60 * SECOND_NS)

enum { LEAK_STATUS = 23 };

/* LeakSanitizer's hooks, which the program may define. */
EXPORT __attribute__((weak)) int __lsan_is_turned_off(void);
EXPORT __attribute__((weak)) const char *__lsan_default_suppressions(void);
#define HOOK(name) ((name) ? (name) : (__typeof__(&(name)))program_symbols_find(#name))

struct look {
    uint64_t flags; /* enum snapshot_process_flag */
    bool turned_off;
    const char *suppressions;
    struct leak_total lost;
    reason failure;
    /* The job sends it, if it is not 0, since the program may have no descriptor left. */
    enum channel_event_kind event;
    const struct exec_arguments *passed; /* or NULL */
    int tid;
    bool saved;
    char file_name[CHECK_FILE_NAME_BYTES];
};

static struct lock last_look_lock;
static bool looked_last;
static THREAD_LOCAL bool looking_last;

static bool is_wished(enum channel_wish wish)
{
    return check_events_settings.wishes & wish;
}

static void write_suppressions(struct snapshot_encoder *encoder, const char *text)
{
    for (size_t bytes; text && (bytes = strnlen(text, SNAPSHOT_MAX_STRING_BYTES)); text += bytes) {
        snapshot_put_record(encoder, SNAPSHOT_SUPPRESSIONS);
        snapshot_put_bytes(encoder, text, bytes);
    }
}

static void save_snapshot(struct look *look)
{
    struct snapshot_encoder *encoder = check_file_begin(look->file_name);
    if (!encoder)
        return;
    describe_process(encoder, &instance.subject, look->flags);
    write_suppressions(encoder, look->suppressions);
    if (!look->turned_off)
        look->lost =
            leak_search(&instance.subject, encoder, is_wished(CHANNEL_WISH_GRAPH), look->passed);
    if (world_failure(instance.collector.world))
        describe_incomplete(encoder, world_failure(instance.collector.world));
    if (is_wished(CHANNEL_WISH_HEAP_PROFILE))
        heap_profile_describe(encoder);
    if (is_wished(CHANNEL_WISH_DESCRIPTORS) && (look->flags & SNAPSHOT_PROCESS_AT_EXIT))
        open_files_describe(encoder, check_file_descriptor(), look->tid);
    look->saved = check_file_end(look->event, look->file_name);
}

/* Most programs that call exec have lost nothing, and those leave no trace in the report. */
static bool is_clean_before_exec(const struct look *look)
{
    return look->turned_off || (!leak_search(&instance.subject, NULL, false, look->passed).blocks &&
                                !world_failure(instance.collector.world));
}

static void look_in_job(void *argument)
{
    struct look *look = argument;
    if (instance.subject.checked) {
        if (!look->passed || !is_clean_before_exec(look))
            save_snapshot(look);
    } else if (!look->turned_off) {
        look->lost = leak_search(&instance.subject, NULL, false, NULL);
        look->lost.blocks += instance.collector.statistics.reclaimed_blocks;
        look->lost.bytes += instance.collector.statistics.reclaimed_bytes;
    }
    look->failure = world_failure(instance.collector.world);
}

static void print_summary(const struct look *look)
{
    const struct statistics *statistics = &instance.collector.statistics;
    uint64_t reclaimed_bytes = statistics->reclaimed_bytes;
    if (look->failure)
        print_line("leaks: incomplete, since %s; %lu bytes in %lu blocks were lost and reclaimed "
                   "before that (slot sizes)",
                   look->failure, reclaimed_bytes, (uint64_t)statistics->reclaimed_blocks);
    else if (look->lost.blocks)
        print_line("leaks: %lu bytes in %lu blocks provably lost so far, %lu of those bytes "
                   "reclaimed (slot sizes); `tracegc check` shows where",
                   look->lost.bytes, look->lost.blocks, reclaimed_bytes);
    else
        print_line("leaks: 0 bytes in 0 blocks provably lost so far");
}

static struct look take_look(uint64_t flags, enum channel_event_kind event,
                             const struct exec_arguments *passed)
{
    int (*is_turned_off)(void) = HOOK(__lsan_is_turned_off);
    const char *(*suppressions)(void) = HOOK(__lsan_default_suppressions);
    struct look look = {flags,
                        is_turned_off && is_turned_off(),
                        suppressions ? suppressions() : NULL,
                        .failure = driver_cancelled,
                        .event = event,
                        .passed = passed,
                        .tid = os_tid()};
    driver_run(&(struct job){.run = look_in_job,
                             .argument = &look,
                             .waits = true,
                             .keeps_caller = true,
                             .queues = true});
    if (instance.options.leaks && !instance.subject.checked && !look.turned_off)
        print_summary(&look);
    return look;
}

static bool ask_command(const struct look *look)
{
    bool any_lost = !look->failure && look->lost.blocks;
    return look->saved && any_lost ? check_events_ask(look->file_name, any_lost) : any_lost;
}

/* Returns whether the command was asked and found a leak. */
static bool look_last(bool asks)
{
    if ((!instance.subject.checked && !instance.options.leaks) || looking_last ||
        !instance_is_own_process() ||
        !lock_acquire_until(&last_look_lock, os_now_ns() + LAST_LOOK_PATIENCE_NS))
        return false;
    looking_last = true;
    bool lost = false;
    if (!looked_last) {
        struct look look =
            take_look(SNAPSHOT_PROCESS_AT_EXIT, asks ? 0 : CHANNEL_EVENT_FINISHED, NULL);
        lost = asks && instance.subject.checked && ask_command(&look);
        if (asks && look.saved)
            check_events_send(CHANNEL_EVENT_FINISHED, instance.pid, look.file_name, 0);
    }
    looked_last = true;
    looking_last = false;
    lock_release(&last_look_lock);
    return lost;
}

void check_at_exit(void)
{
    look_last(false);
}

void check_early(void)
{
    if (look_last(true))
        _exit(LEAK_STATUS);
}

bool check_now(void)
{
    int saved_errno = errno;
    struct look look = take_look(0, 0, NULL);
    errno = saved_errno;
    return ask_command(&look);
}

/* A shell tries each folder of PATH in turn. */
static bool is_missing(const char *path)
{
    struct stat status;
    return !os_is_readable((uintptr_t)path) ||
           (path[0] == '/' && os_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == -ENOENT);
}

void check_before_exec(const struct exec_arguments *arguments)
{
    if (!instance.subject.checked || looked_last || looking_last || lock_is_held_here() ||
        !instance_is_own_process() || is_missing(arguments->path))
        return;
    int saved_errno = errno;
    looking_last = true;
    take_look(0, CHANNEL_EVENT_LEAVING, arguments);
    looking_last = false;
    errno = saved_errno;
}

struct bad_call {
    const char *message;
    bool is_double_free;
    site_id site;
    struct past past;
};

static void save_bad_call(void *argument)
{
    const struct bad_call *call = argument;
    char name[CHECK_FILE_NAME_BYTES];
    struct snapshot_encoder *encoder = check_file_begin(name);
    if (!encoder)
        return;
    describe_process(encoder, &instance.subject, 0);
    test_id test = atomic_load_explicit(&test_marks_current, memory_order_acquire);
    uint64_t fields[] = {call->is_double_free, describe_site(encoder, call->site, test),
                         describe_site(encoder, call->past.freed, 0),
                         describe_site(encoder, call->past.allocated, 0)};
    snapshot_put_record(encoder, SNAPSHOT_BAD_CALL);
    snapshot_put_string(encoder, call->message);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        snapshot_put_number(encoder, fields[i]);
    check_file_end(CHANNEL_EVENT_MISUSED, name);
}

void check_bad_call(const char *message, uintptr_t address, bool is_double_free)
{
    if (!instance.subject.checked || lock_is_held_here() || !instance_is_own_process())
        return;
    struct bad_call call = {message, is_double_free, capture_site_often(&THE_CALLER),
                            notes_past(&instance.heap, address)};
    driver_run(&(struct job){.run = save_bad_call,
                             .argument = &call,
                             .waits = true,
                             .keeps_caller = true,
                             .queues = true});
}

static void announce(void)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    if (instance.subject.checked)
        check_events_send(CHANNEL_EVENT_STARTED, instance.pid, name ? name : "",
                          (int)os_call(SYS_getppid));
    if (is_wished(CHANNEL_WISH_DESCRIPTORS))
        open_files_inherit();
}

void check_start(void)
{
    announce();
}

void check_after_fork_in_child(void)
{
    last_look_lock = (struct lock){0};
    looked_last = false;
    inspect_forks++;
    if (is_wished(CHANNEL_WISH_HEAP_PROFILE))
        heap_profile_after_fork();
    announce();
}
