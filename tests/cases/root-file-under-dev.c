/* The only pointers are in ordinary files that lie under /dev, on hugetlbfs if it has pages. */
#include "mounts.h"
#include <stdbool.h>

static slot *map_file(const char *path, int sharing, bool is_deleted)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    REQUIRE(fd >= 0 && ftruncate(fd, 2 * MB) == 0);
    void *region = mmap(NULL, 2 * MB, PROT_READ | PROT_WRITE, sharing, fd, 0);
    REQUIRE(close(fd) == 0 && (!is_deleted || unlink(path) == 0));
    return region == MAP_FAILED ? NULL : region;
}

static slot *places[6];

static void churn_and_check(void)
{
    churn();
    for (int i = 0; i < COUNT(places); i++)
        if (places[i])
            check_blocks(places[i], BLOCKS);
}

int main(void)
{
    mount_privately("none", "/dev", "tmpfs", 0);
    REQUIRE((places[0] = map_file("/dev/shared", MAP_SHARED, false)) &&
            (places[1] = map_file("/dev/private", MAP_PRIVATE, false)));
    REQUIRE((places[2] = map_file("/dev/deleted", MAP_SHARED, true)) &&
            mkdir("/dev/pages-2Mi", 0700) == 0);
    if (mount("none", "/dev/pages-2Mi", "hugetlbfs", 0, NULL) == 0) {
        places[3] = map_file("/dev/pages-2Mi/shared", MAP_SHARED, false);
        places[4] = map_file("/dev/pages-2Mi/deleted", MAP_SHARED, true);
        places[5] = map_file("/dev/pages-2Mi/private", MAP_PRIVATE, true);
    }
    for (int i = 0; i < COUNT(places); i++)
        if (places[i])
            make_blocks(places[i], BLOCKS);
    churn_and_check();
    /* The child has none of the shared pages in its page tables yet. */
    require_success(fork_child(churn_and_check));
}
