/* One thread forks while others are in popen(), which allocates under a lock that fork() takes. */
#include "case.h"

enum { ROUNDS = 40, OPEN_STREAMS = 12 };

/* The list of descriptors to close in the child grows under that lock, one for each open stream.
 * A new thread has no cache, so that its first block of each size takes a lock of the heap's. */
static void *open_streams(UNUSED void *unused)
{
    FILE *stream = popen("", "r");
    REQUIRE(stream && pclose(stream) == 0);
    return NULL;
}

static void open_on_new_thread(void)
{
    join(spawn(open_streams, NULL));
}

static void do_nothing(void)
{
}

int main(void)
{
    REQUIRE(unsetenv("LD_PRELOAD") == 0);
    FILE *streams[OPEN_STREAMS];
    for (int i = 0; i < OPEN_STREAMS; i++)
        REQUIRE((streams[i] = popen("", "r")));
    for (int i = 0; i < 3; i++)
        repeat(open_on_new_thread);
    for (int round = 0; round < ROUNDS * 10; round++) {
        require_success(fork_child(do_nothing));
        if (round % ROUNDS == 0)
            collect();
    }
    finish();
    for (int i = 0; i < OPEN_STREAMS; i++)
        REQUIRE(pclose(streams[i]) == 0);
}
