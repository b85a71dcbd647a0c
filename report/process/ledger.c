#include "report/process/ledger.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "report/process/launch.h"
#include "report/support/text.h"

enum state { STATE_UNSEEN, STATE_RUNNING, STATE_REPLACING, STATE_CHECKED };

struct standing {
    enum state state;
    const char *program;
};

struct entry {
    pid_t pid;
    struct standing now;
    struct standing before_exec;
    const char *inherited_test;
    const char *marked_test;
    const char *trouble; /* that the process itself reported */
    bool spawn_seen;
    bool ended;
    int wait_status;
};

static struct entry *entry_for(struct ledger *ledger, pid_t pid)
{
    struct entry *entry = table_get(&ledger->entries, &pid, sizeof pid, sizeof *entry, NULL);
    entry->pid = pid;
    return entry;
}

static const char *current_test(const struct entry *entry)
{
    return !entry ? NULL : entry->marked_test ? entry->marked_test : entry->inherited_test;
}

static const char *signal_cause(const struct entry *entry)
{
    int number = WTERMSIG(entry->wait_status);
    return text_format("was killed by signal %d (%s)", number, strsignal(number));
}

static bool was_killed(const struct entry *entry)
{
    return entry->ended && WIFSIGNALED(entry->wait_status);
}

static const char *cause_of(const struct ledger *ledger, const struct entry *entry)
{
    if (entry->trouble)
        return entry->trouble;
    if (entry->now.state == STATE_UNSEEN)
        return NULL;
    const char *obstacle = entry->now.state == STATE_REPLACING ? launch_obstacle(entry->now.program)
                           : entry->now.state == STATE_RUNNING
                               ? launch_sanitizer(entry->now.program)
                               : NULL;
    if (obstacle)
        return text_format("%s, so the library cannot check it", obstacle);
    bool is_program = (uint64_t)entry->pid == ledger->findings->pid;
    if (was_killed(entry) && (is_program || entry->now.state != STATE_CHECKED))
        return signal_cause(entry);
    if (entry->now.state == STATE_CHECKED)
        return NULL;
    if (ledger->lost_events)
        return text_format("could not report: %s", ledger->lost_events);
    if (entry->now.state == STATE_REPLACING)
        return "did not load the library: it may be a static or setuid program, or have failed "
               "before it began";
    if (!entry->ended && (kill(entry->pid, 0) == 0 || errno == EPERM))
        return "is still running; --linger waits longer";
    if (entry->ended)
        return text_format("ended with status %d without being checked: it left through a raw "
                           "system call, or changed its root directory",
                           WEXITSTATUS(entry->wait_status));
    return "ended without being checked, and nobody saw how: it crashed, was killed, left through "
           "a raw system call or changed its root directory";
}

static void add_unchecked(struct ledger *ledger, struct role role, const char *cause,
                          const char *excuse)
{
    findings_add_unchecked(
        ledger->findings,
        (struct unchecked){(uint64_t)role.pid, role.program ? role.program : "a process", role.test,
                           excuse ? text_format("%s (%s)", cause, excuse) : text_from(cause),
                           .excused = excuse});
}

static const char *excuse_for(const struct ledger *ledger, struct role role, const char *executable)
{
    return selection_excuse(ledger->selection, (uint64_t)role.pid != ledger->findings->pid,
                            role.program, executable);
}

static void settle(struct ledger *ledger, const struct entry *entry)
{
    const char *cause = cause_of(ledger, entry);
    struct role role = {entry->pid, entry->now.program, current_test(entry)};
    const char *excuse = excuse_for(ledger, role, NULL);
    if (!excuse && ledger->selection->children == CHILDREN_EXITED && was_killed(entry) &&
        !entry->trouble && (uint64_t)entry->pid != ledger->findings->pid)
        excuse = "--children exited";
    if (cause)
        add_unchecked(ledger, role, cause, excuse);
}

/* The next event for a pid whose process is gone is that of a new process. */
static struct entry *entry_to_begin(struct ledger *ledger, pid_t pid)
{
    struct entry *entry = entry_for(ledger, pid);
    if (entry->ended || entry->now.state == STATE_CHECKED) {
        settle(ledger, entry);
        *entry = (struct entry){.pid = pid};
    }
    return entry;
}

void ledger_expect(struct ledger *ledger, pid_t pid, const char *program)
{
    entry_for(ledger, pid)->now = (struct standing){STATE_REPLACING, text_from(program)};
}

static void become(struct ledger *ledger, struct entry *entry, enum state state,
                   const char *program, pid_t parent)
{
    if (entry->now.state == STATE_UNSEEN)
        entry->inherited_test = current_test(table_find(&ledger->entries, &parent, sizeof parent));
    entry->before_exec = entry->now;
    entry->now = (struct standing){state, program};
}

void ledger_apply(struct ledger *ledger, const struct channel_event *event)
{
    struct entry *entry = entry_for(ledger, event->pid);
    const char *text = text_from_bytes(event->text, strnlen(event->text, sizeof event->text));
    switch (event->kind) {
    case CHANNEL_EVENT_STARTED:
        entry_to_begin(ledger, event->pid);
        entry->inherited_test = current_test(entry);
        become(ledger, entry, STATE_RUNNING, text, event->value);
        break;
    case CHANNEL_EVENT_EXECUTING:
        if (entry->ended)
            entry_to_begin(ledger, event->pid);
        become(ledger, entry, STATE_REPLACING, text, event->value);
        break;
    case CHANNEL_EVENT_EXEC_FAILED:
        entry->now = entry->before_exec;
        break;
    case CHANNEL_EVENT_SPAWNED:
        if (entry->spawn_seen)
            entry_to_begin(ledger, event->pid);
        if (entry->now.state == STATE_UNSEEN)
            become(ledger, entry, STATE_REPLACING, text, event->value);
        entry->spawn_seen = true;
        break;
    case CHANNEL_EVENT_FINISHED:
        entry->now.state = STATE_CHECKED;
        break;
    case CHANNEL_EVENT_MISUSED:
        entry->trouble = "aborted in a bad call to the allocator";
        break;
    case CHANNEL_EVENT_UNSAVED:
        entry->trouble =
            text_format("could not save its snapshot in %s: %s; set TMPDIR to another place",
                        launch_temporary_folder(), strerror(event->value));
        break;
    case CHANNEL_EVENT_REAPED:
        ledger_note_end(ledger, event->pid, event->value);
        break;
    case CHANNEL_EVENT_MARKED:
        entry->marked_test = *text ? text : NULL;
        if (*text && !excuse_for(ledger, ledger_role(ledger, event->pid), NULL))
            tests_get(&ledger->findings->tests, text, true);
        break;
    default:
        break;
    }
}

void ledger_note_end(struct ledger *ledger, pid_t pid, int wait_status)
{
    struct entry *entry = entry_for(ledger, pid);
    entry->ended = true;
    entry->wait_status = wait_status;
}

struct role ledger_role(struct ledger *ledger, pid_t pid)
{
    const struct entry *entry = entry_for(ledger, pid);
    return (struct role){pid, entry->now.program, entry->inherited_test};
}

bool ledger_admit(struct ledger *ledger, struct role role, const char *executable)
{
    const char *excuse = excuse_for(ledger, role, executable);
    if (excuse)
        add_unchecked(ledger, role, "is left out", excuse);
    return !excuse;
}

void ledger_close(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->entries.values.count; i++)
        settle(ledger, ledger->entries.values.items[i]);
    table_free(&ledger->entries);
}
