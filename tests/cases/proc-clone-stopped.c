/* Somebody sends SIGSTOP to every child of the process, such as the clone that marks. */
#include "cycles.h"
#include <dirent.h>

static pid_t program;

static void stop_children(void)
{
    char directory[128];
    snprintf(directory, sizeof directory, "/proc/%d/task", program);
    for (pid_t last = 0;;) {
        DIR *threads = opendir(directory);
        for (struct dirent *thread; threads && (thread = readdir(threads));) {
            char path[PATH_MAX], text[64] = "";
            snprintf(path, sizeof path, "%s/%s/children", directory, thread->d_name);
            int fd = open(path, O_RDONLY);
            pid_t child = read(fd, text, sizeof text - 1) > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
            close(fd);
            if (child && child != getpid() && child != last)
                kill(last = child, SIGSTOP);
        }
        REQUIRE(threads && closedir(threads) == 0);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    restart_with("marking=snapshot", arguments);
    program = getpid();
    pid_t stopper = fork_child(stop_children);
    start(hold_blocks);
    churn();
    finish();
    kill(stopper, SIGKILL);
    require_no_skips();
}
