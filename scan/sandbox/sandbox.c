#include "scan/sandbox/sandbox.h"

#include "base/glibc.h"
#include "base/print.h"
#include "base/proc_text.h"
#include "base/task.h"
#include "scan/sandbox/filters.h"
#include "scan/sandbox/probe.h"

#include <sys/prctl.h>

#define UNKNOWN_COUNT UINT32_MAX

static const char unseen_filter[] = "a seccomp filter was installed behind libc's back";

/* Written once, as the process starts. */
static bool started, inherited;
static long first_mode;
static uint64_t inherited_count;

static THREAD_LOCAL bool bound_by_unseen;

static void look_beneath_known_filters(void);

static bool gate(long number, const long arguments[6])
{
    /* The allocator's one call that glibc's never makes. It comes between cycles, and so between
     * their checks. Reading /proc for it each time would slow down every container. */
    if (UNLIKELY(number == SYS_mincore) && !task_is_self() && !sandbox_check_caller() &&
        sandbox_filters_count())
        look_beneath_known_filters();
    if (UNLIKELY(bound_by_unseen || sandbox_filters_overflowed()) &&
        !sandbox_probe_is_base(number, arguments))
        return false;
    return (!inherited || sandbox_probe_allows(number, arguments)) &&
           sandbox_filters_allow(number, arguments);
}

/* How many filters bind the thread, or at least, before Linux 5.9, whether any does. */
static bool count_filters(proc_text *text, const char *path, uint64_t *count)
{
    uint64_t mode;
    if (proc_text_read(text, path) < 0 || !proc_text_field(text->items, "Seccomp:", 10, &mode))
        return false;
    *count = 0;
    proc_text_field(text->items, "Seccomp_filters:", 10, count);
    *count = max_size(*count, mode != SECCOMP_MODE_DISABLED);
    return true;
}

static bool count_own_filters(uint64_t *count)
{
    proc_text text = {0};
    bool known = count_filters(&text, "/proc/thread-self/status", count);
    array_release(&text);
    return known;
}

void sandbox_start(void)
{
    if (started)
        return;
    started = true;
    first_mode = os_call(SYS_prctl, PR_GET_SECCOMP);
    /* A kernel without seccomp, or an emulator, says EINVAL. Any other error is a filter's. */
    inherited = first_mode != SECCOMP_MODE_DISABLED && first_mode != -EINVAL;
    os_set_gate(gate);
    sandbox_filters_allow(SYS_getpid, (const long[6]){0});
    if (inherited && !count_own_filters(&inherited_count))
        inherited_count = UNKNOWN_COUNT;
}

static uint64_t known_count(void)
{
    return inherited_count + sandbox_filters_count();
}

reason sandbox_check_caller(void)
{
    if (!bound_by_unseen && !known_count() && os_call(SYS_prctl, PR_GET_SECCOMP) != first_mode)
        bound_by_unseen = !known_count();
    return bound_by_unseen ? unseen_filter : NULL;
}

/* Other threads would see our descriptor, so then this is left to sandbox_check_threads(). */
static void look_beneath_known_filters(void)
{
    if (bound_by_unseen || !known_count() || !glibc_is_single_threaded())
        return;
    uint64_t mask = os_swap_signal_mask(UINT64_MAX), count;
    bound_by_unseen = count_own_filters(&count) && count > known_count();
    os_swap_signal_mask(mask);
}

void sandbox_prepare_for_filter(void)
{
    sandbox_start();
    look_beneath_known_filters();
    /* The child would take the verdicts of a filter that we know for those of the inherited one. */
    if (!sandbox_check_caller() && inherited && !sandbox_filters_count())
        sandbox_probe_run();
}

static bool allowed_on_every_thread(long number, const long arguments[6])
{
    return gate(number, arguments) && sandbox_filters_allow_everywhere(number, arguments);
}

reason sandbox_check(void)
{
    sandbox_prepare_for_filter();
    if (bound_by_unseen)
        return unseen_filter;
    if (sandbox_filters_overflowed())
        return "the program has installed too many seccomp filters to follow";
    if (known_count() && !sandbox_probe_allows_vital(allowed_on_every_thread))
        return "a seccomp filter forbids a system call that a cycle needs";
    return NULL;
}

static bool has_only_known_filters(void *found_unseen, int tid)
{
    static proc_text text;
    char path[64];
    uint64_t count;
    print_format(path, sizeof path, "/proc/self/task/%d/status", tid);
    return !(*(bool *)found_unseen = count_filters(&text, path, &count) && count > known_count());
}

reason sandbox_check_threads(void)
{
    long directory = glibc_is_single_threaded() ? -1 : os_open("/proc/self/task");
    if (directory < 0)
        return NULL;
    bool found = false;
    proc_text_each_entry(directory, has_only_known_filters, &found);
    os_close((int)directory);
    return found ? unseen_filter : NULL;
}
