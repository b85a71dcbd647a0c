/* Large pipes to and from another process are full, and there is no descriptor to copy them with.
 */
#include "case.h"
#include <sys/resource.h>

static int input[2], output[2];

static void fill(int fd)
{
    static const char page[4 * KB];
    fcntl(fd, F_SETPIPE_SZ, MB);
    REQUIRE(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
    while (write(fd, page, sizeof page) > 0)
        continue;
}

static void hold_other_ends(void)
{
    pause();
}

int main(void)
{
    REQUIRE(pipe(input) == 0 && pipe(output) == 0);
    fill(input[1]);
    fill(output[1]);
    fork_child(hold_other_ends);
    REQUIRE(close(input[1]) == 0 && close(output[0]) == 0);
    churn();
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, 1}) == 0);
    /* A shelf would need descriptors for its files. */
    if (garbage_is_reclaimed())
        churn();
    collect();
}
