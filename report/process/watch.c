#include "report/process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/process/launch.h"
#include "report/process/ledger.h"
#include "report/support/file.h"
#include "report/support/random.h"
#include "report/support/text.h"

enum { POLL_MS = 20 };

struct watch {
    const struct watch_plan *plan;
    struct findings *findings;
    struct ledger ledger;
    char *outer_folder;
    int folder;
    int events;
    off_t events_read;
    pid_t child;
    bool child_ended;
    int wait_status;
    sigset_t old_mask;
    struct sigaction old_child_action;
};

static void create_marker(const struct watch *watch, const char *name)
{
    close(openat(watch->folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0644));
}

static void make_folder(struct watch *watch)
{
    watch->outer_folder = memory_format("%s/tracegc-check-XXXXXX", launch_temporary_folder());
    if (!mkdtemp(watch->outer_folder))
        message_die(STATUS_FAILED, "cannot make a folder in %s: %s", launch_temporary_folder(),
                    strerror(errno));
    char *path = memory_format("%s/%08x%08x", watch->outer_folder, random_word(), random_word());
    mkdir(path, 0700);
    watch->folder = open(path, O_DIRECTORY | O_RDONLY | O_CLOEXEC);
    watch->events = openat(watch->folder, CHANNEL_EVENTS_FILE, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    if (watch->events < 0 || flock(watch->events, LOCK_EX) != 0 ||
        fchmod(watch->events, 0622) != 0 || fchmod(watch->folder, 0733) != 0 ||
        chmod(watch->outer_folder, 0711) != 0)
        message_die(STATUS_FAILED, "cannot prepare %s: %s", path, strerror(errno));
    if (watch->findings->want_retention)
        create_marker(watch, CHANNEL_GRAPH_FILE);
    setenv(CHANNEL_CHECK_VARIABLE, path, 1);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(struct watch *watch)
{
    close(watch->events);
    close(watch->folder);
    nftw(watch->outer_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(watch->outer_folder);
}

static void start_child(struct watch *watch)
{
    char **program = watch->plan->program;
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0 || (watch->child = fork()) < 0) {
        int error = errno;
        remove_folder(watch);
        message_die(STATUS_FAILED, "cannot start a process: %s", strerror(error));
    }
    int error = 0;
    if (watch->child == 0) {
        sigaction(SIGCHLD, &watch->old_child_action, NULL);
        sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
        execvp(program[0], program);
        error = errno;
        file_write_all(errors[1], &error, sizeof error);
        _exit((int)launch_report_failure(program[0], error));
    }
    close(errors[1]);
    if (read(errors[0], &error, sizeof error) > 0)
        findings_add_gap(watch->findings,
                         text_format("%s could not be run: %s", program[0], strerror(error)));
    else
        ledger_expect(&watch->ledger, watch->child, program[0]);
    close(errors[0]);
}

static bool read_snapshot(const struct watch *watch, const char *name, struct snapshot *snapshot,
                          struct failure *failure)
{
    int fd = openat(watch->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int error = errno;
    bool ok = snapshot_read(snapshot, fd, failure);
    snapshot->fresh = true;
    return fd < 0 ? failure_set(failure, "%s", strerror(error)) : ok;
}

static void take_snapshot(struct watch *watch, const struct channel_event *event)
{
    const char *name = text_base_name(event->text);
    struct snapshot snapshot;
    struct failure failure;
    bool ok = read_snapshot(watch, name, &snapshot, &failure);
    if (event->kind == CHANNEL_EVENT_ASKED) {
        bool lost = ok && watch->plan->question(watch->plan->context, &snapshot);
        create_marker(watch,
                      text_format("%s%s", name, lost ? CHANNEL_LOST_SUFFIX : CHANNEL_CLEAN_SUFFIX));
    } else {
        ok = ok && findings_add(watch->findings, &snapshot, &failure);
        unlinkat(watch->folder, name, 0);
    }
    if (!ok)
        findings_add_gap(watch->findings, text_format("the heap of pid %d could not be read: %s",
                                                      event->pid, failure.reason));
    snapshot_free(&snapshot);
}

static void read_events(struct watch *watch)
{
    struct channel_event event;
    while (pread(watch->events, &event, sizeof event, watch->events_read) == sizeof event) {
        watch->events_read += sizeof event;
        event.text[sizeof event.text - 1] = '\0';
        ledger_apply(&watch->ledger, &event);
        if (event.kind == CHANNEL_EVENT_ASKED || event.kind == CHANNEL_EVENT_FINISHED)
            take_snapshot(watch, &event);
    }
}

/* Returns whether any descendant is left. */
static bool reap(struct watch *watch)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        read_events(watch);
        ledger_note_end(&watch->ledger, pid, status);
        if (pid == watch->child && !watch->child_ended) {
            watch->child_ended = true;
            watch->wait_status = status;
        }
    }
    return pid == 0;
}

static void wait_for_descendants(struct watch *watch, const sigset_t *signals)
{
    uint64_t lingered_ms = 0;
    while (reap(watch)) {
        read_events(watch);
        if (watch->child_ended && lingered_ms / 1000 >= watch->plan->linger_seconds) {
            /* It may be one that never loaded the library, and so is not in the ledger. */
            findings_add_gap(watch->findings, "the program left processes running behind it");
            return;
        }
        siginfo_t info;
        int number = sigtimedwait(signals, &info, &(struct timespec){0, POLL_MS * 1000000L});
        if (number < 0 && watch->child_ended)
            lingered_ms += POLL_MS;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (watch->child_ended)
            lingered_ms = UINT64_MAX;
        else if (info.si_code != SI_KERNEL) /* the terminal signals the program itself */
            kill(watch->child, number);
    }
}

int watch_program(const struct watch_plan *plan, struct findings *findings)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    struct watch watch = {.plan = plan, .findings = findings};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, &watch.old_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &watch.old_child_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    make_folder(&watch);
    start_child(&watch);
    signal(SIGPIPE, SIG_IGN);
    wait_for_descendants(&watch, &signals);
    read_events(&watch);
    ledger_close(&watch.ledger, findings);
    remove_folder(&watch);
    sigprocmask(SIG_SETMASK, &watch.old_mask, NULL);
    return watch.wait_status;
}
