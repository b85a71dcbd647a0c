#include "report/process/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/process/launch.h"
#include "report/process/presence.h"
#include "report/support/file.h"

enum { POLL_MS = 20 };

static void start_child(struct supervisor *supervisor, const sigset_t *old_mask,
                        const struct sigaction *old_child_action)
{
    char **program = supervisor->program;
    int errors[2], error = 0;
    if (pipe2(errors, O_CLOEXEC) != 0 || (supervisor->child = fork()) < 0) {
        supervisor->start_error = errno;
        supervisor->wait_status = W_EXITCODE(launch_report_failure(program[0], errno), 0);
        return;
    }
    if (supervisor->child == 0) {
        sigaction(SIGCHLD, old_child_action, NULL);
        sigprocmask(SIG_SETMASK, old_mask, NULL);
        execvp(program[0], program);
        error = errno;
        file_write_all(errors[1], &error, sizeof error);
        _exit((int)launch_report_failure(program[0], error));
    }
    close(errors[1]);
    if (read(errors[0], &error, sizeof error) > 0)
        supervisor->start_error = error;
    close(errors[0]);
}

static void tick(const struct supervisor *supervisor)
{
    if (supervisor->tick)
        supervisor->tick(supervisor->context);
}

/* Returns whether any descendant is left. */
static bool reap(struct supervisor *supervisor)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        tick(supervisor);
        if (supervisor->reaped)
            supervisor->reaped(supervisor->context, pid, status);
        if (pid == supervisor->child && !supervisor->child_ended) {
            supervisor->child_ended = true;
            supervisor->wait_status = status;
        }
    }
    return pid == 0;
}

static void signal_orphans(int number)
{
    pid_list tree = presence_tree(getpid());
    for (size_t i = 1; i < tree.count; i++)
        if (waitid(P_PID, (id_t)tree.items[i], &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(tree.items[i], number);
    free(tree.items);
}

static void wait_for_descendants(struct supervisor *supervisor, const sigset_t *signals)
{
    uint64_t lingered_ms = 0;
    while (reap(supervisor)) {
        tick(supervisor);
        if (supervisor->child_ended && lingered_ms / 1000 >= supervisor->linger_seconds) {
            supervisor->left_running = true;
            return;
        }
        siginfo_t info;
        int number = sigtimedwait(signals, &info, &(struct timespec){0, POLL_MS * 1000000L});
        if (number < 0 && supervisor->child_ended)
            lingered_ms += POLL_MS;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (supervisor->before_signal)
            supervisor->before_signal(supervisor->context, number);
        if (supervisor->child_ended && supervisor->signals_orphans)
            signal_orphans(number);
        else if (supervisor->child_ended)
            supervisor->linger_seconds = 0;
        else if (info.si_code != SI_KERNEL) /* the terminal signals the program itself */
            kill(supervisor->child, number);
    }
}

void supervisor_run(struct supervisor *supervisor)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals, old_mask;
    struct sigaction old_child_action;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, &old_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &old_child_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    start_child(supervisor, &old_mask, &old_child_action);
    signal(SIGPIPE, SIG_IGN);
    if (supervisor->started)
        supervisor->started(supervisor->context);
    wait_for_descendants(supervisor, &signals);
    tick(supervisor);
    /* A signal that came as the last process ended must not cost the report. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
}
