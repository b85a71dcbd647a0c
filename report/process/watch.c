#include "report/process/watch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/process/check_folder.h"
#include "report/process/launch.h"
#include "report/process/ledger.h"
#include "report/process/pools.h"
#include "report/process/supervisor.h"
#include "report/support/text.h"

/* A snapshot from before an exec, which counts unless that fails. */
struct leaving {
    struct channel_event event;
    struct role role;
};

struct watch {
    const struct watch_plan *plan;
    struct findings *findings;
    struct ledger ledger;
    struct check_folder folder;
    ARRAY(struct leaving) leavings;
    struct supervisor supervisor;
};

static size_t add_variable(struct channel_settings *settings, size_t used, const char *name)
{
    const char *value = getenv(name);
    size_t bytes = value ? strlen(name) + strlen(value) + sizeof "=" : 0;
    if (!value || used + bytes >= sizeof settings->variables - 1)
        return used;
    sprintf(settings->variables + used, "%s=%s", name, value);
    return used + bytes;
}

static void prepare_folder(struct watch *watch)
{
    const struct watch_plan *plan = watch->plan;
    check_folder_make(&watch->folder);
    struct channel_settings settings = {.wishes = plan->wishes};
    size_t used = (size_t)snprintf(settings.variables, sizeof settings.variables / 2,
                                   "LD_PRELOAD=%s", launch_preloaded()) +
                  1;
    used = add_variable(&settings, used, CHANNEL_CHECK_VARIABLE);
    for (const struct pool *pool = pools_table; plan->unpools && pool->runtime; pool++)
        used = add_variable(&settings, used, pool->variable);
    check_folder_put(&watch->folder, CHANNEL_SETTINGS_FILE, &settings,
                     offsetof(struct channel_settings, variables) + used);
    watch->ledger.lost_events = check_folder_reserve(&watch->folder);
}

static void note_start(void *context)
{
    struct watch *watch = context;
    const struct supervisor *supervisor = &watch->supervisor;
    watch->findings->pid = (uint64_t)supervisor->child;
    if (supervisor->start_error)
        findings_add_gap(watch->findings,
                         text_format("%s could not be run: %s", supervisor->program[0],
                                     strerror(supervisor->start_error)));
    else
        ledger_expect(&watch->ledger, supervisor->child, supervisor->program[0]);
}

/* A sanitizer that is linked in shows to the library only as another allocator. */
static void explain_gaps(struct snapshot *snapshot)
{
    const char *obstacle =
        snapshot->incomplete.count ? launch_sanitizer(snapshot->process.executable) : NULL;
    if (obstacle) {
        snapshot->incomplete.count = 1;
        snapshot->incomplete.items[0] = text_format("it %s", obstacle);
    }
}

static void take_snapshot(struct watch *watch, const struct channel_event *event, struct role role)
{
    const struct watch_plan *plan = watch->plan;
    const char *name = text_base_name(event->text);
    struct snapshot snapshot;
    struct failure failure;
    bool ok = check_folder_read(&watch->folder, name, &snapshot, &failure);
    snapshot.process.test = role.test;
    explain_gaps(&snapshot);
    if (event->kind == CHANNEL_EVENT_ASKED) {
        bool lost = ok && plan->question(plan->context, &snapshot);
        check_folder_put(
            &watch->folder,
            text_format("%s%s", name, lost ? CHANNEL_LOST_SUFFIX : CHANNEL_CLEAN_SUFFIX), "", 0);
    } else {
        bool counts = ok && ledger_admit(&watch->ledger, role, snapshot.process.executable);
        if (counts && event->kind == CHANNEL_EVENT_MISUSED)
            conduct_add(&watch->findings->conduct, &snapshot);
        else if (counts)
            ok = findings_add(watch->findings, &snapshot, &failure);
        if (counts && ok && event->kind == CHANNEL_EVENT_FINISHED)
            plan->finished(plan->context, &snapshot);
        unlinkat(watch->folder.fd, name, 0);
    }
    if (!ok)
        findings_add_gap(watch->findings, text_format("the heap of pid %d could not be read: %s",
                                                      event->pid, failure.reason));
    snapshot_free(&snapshot);
}

static void end_leaving(struct watch *watch, pid_t pid, bool left)
{
    for (size_t i = 0; i < watch->leavings.count; i++) {
        struct leaving *leaving = &watch->leavings.items[i];
        if (leaving->event.pid != pid)
            continue;
        if (left)
            take_snapshot(watch, &leaving->event, leaving->role);
        *leaving = watch->leavings.items[--watch->leavings.count];
        return;
    }
}

static void take_event(struct watch *watch, const struct channel_event *event)
{
    if (event->kind == CHANNEL_EVENT_STARTED || event->kind == CHANNEL_EVENT_EXEC_FAILED)
        end_leaving(watch, event->pid, event->kind == CHANNEL_EVENT_STARTED);
    ledger_apply(&watch->ledger, event);
    struct role role = ledger_role(&watch->ledger, event->pid);
    if (event->kind == CHANNEL_EVENT_LEAVING)
        ARRAY_APPEND(watch->leavings, (struct leaving){*event, role});
    else if (event->kind == CHANNEL_EVENT_UNSAVED)
        unlinkat(watch->folder.fd, text_base_name(event->text), 0);
    else if (event->kind == CHANNEL_EVENT_ASKED || event->kind == CHANNEL_EVENT_FINISHED ||
             event->kind == CHANNEL_EVENT_MISUSED)
        take_snapshot(watch, event, role);
}

static void read_events(void *context)
{
    struct watch *watch = context;
    struct channel_event event;
    bool any = false;
    for (; check_folder_next_event(&watch->folder, &event); any = true)
        take_event(watch, &event);
    if (any && !watch->ledger.lost_events)
        watch->ledger.lost_events = check_folder_reserve(&watch->folder);
}

static void note_end(void *watch, pid_t pid, int wait_status)
{
    ledger_note_end(&((struct watch *)watch)->ledger, pid, wait_status);
}

/* So that a process which the ledger never heard of, or flags that choose none, cannot pass. */
static void add_last_gaps(const struct watch *watch)
{
    struct findings *findings = watch->findings;
    if (watch->supervisor.left_running && findings->unchecked.count == 0)
        findings_add_gap(findings, "the program left processes running behind it");
    if (findings->processes.count == 0 && findings->incomplete.count == 0)
        findings_add_gap(findings, "--only, --skip and --children leave no process to check");
}

void watch_program(const struct watch_plan *plan, struct findings *findings)
{
    struct watch watch = {plan, findings, .ledger = {plan->selection, .findings = findings}};
    watch.supervisor =
        (struct supervisor){plan->program,       plan->linger_seconds, .started = note_start,
                            .tick = read_events, .reaped = note_end,   .context = &watch};
    prepare_folder(&watch);
    supervisor_run(&watch.supervisor);
    findings->wait_status = watch.supervisor.wait_status;
    while (watch.leavings.count > 0)
        end_leaving(&watch, watch.leavings.items[0].event.pid, true);
    free(watch.leavings.items);
    ledger_close(&watch.ledger);
    add_last_gaps(&watch);
    check_folder_remove(&watch.folder);
}
