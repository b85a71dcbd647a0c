/* Given a pid, it asks for the graph, prints a line once it starts to come, and reads none. */
#include "format/channel_protocol.h"
#include "scenes.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { TOKEN = 0x8abcdef };

static int open_if_named(const char *thread)
{
    char path[128], wanted[32], name[32] = "";
    snprintf(wanted, sizeof wanted, CHANNEL_THREAD_NAME "\n", TOKEN);
    snprintf(path, sizeof path, "%s/comm", thread);
    int comm = open(path, O_RDONLY);
    int same = read(comm, name, sizeof name - 1) > 0 && strcmp(name, wanted) == 0;
    close(comm);
    snprintf(path, sizeof path, "%s/fd/%d", thread, CHANNEL_DESCRIPTOR);
    return same ? open(path, O_RDONLY | O_NONBLOCK) : -1;
}

static APART void stall(void)
{
    char pattern[64];
    int pid = (int)strtol(scene_arguments[0], NULL, 10), channel = -1;
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", pid);
    union sigval knock = {.sival_ptr = (void *)channel_knock(CHANNEL_REQUEST_GRAPH, TOKEN)};
    while (channel < 0) {
        glob_t threads;
        require(sigqueue(pid, CHANNEL_SIGNAL, knock) == 0, "sigqueue");
        usleep(20000);
        require(glob(pattern, 0, NULL, &threads) == 0, "threads");
        for (size_t i = 0; i < threads.gl_pathc && channel < 0; i++)
            channel = open_if_named(threads.gl_pathv[i]);
        globfree(&threads);
    }
    poll(&(struct pollfd){channel, POLLIN, 0}, 1, -1);
    puts("stalled");
    fflush(stdout);
    pause();
}

int main(int count, char **arguments)
{
    (void)count;
    return play(arguments, (const struct scene[]){SCENE(stall), {0}});
}
