/* A daemon drops its privileges, and the pages with its only pointers then go to real swap. It can
 * no longer read its own pagemap, and by residence those pages look untouched. */
#include "base/newer.h"
#include "cycles.h"
#include <stdbool.h>
#include <sys/sysinfo.h>

enum { PLACES = 3, ROUNDS = 4 };

static bool swap_out(void *page)
{
    unsigned char resident = 1;
    for (int tries = 0; tries < 100 && resident & 1; tries++, usleep(1000))
        if (madvise(page, PAGE, MADV_PAGEOUT) != 0 || mincore(page, PAGE, &resident) != 0)
            break;
    return !(resident & 1);
}

int main(void)
{
    struct sysinfo system;
    if (sysinfo(&system) != 0 || !system.freeswap)
        skip("swap");
    static char globals[2 * LARGEST_PAGE];
    slot *places[PLACES] = {
        (slot *)(globals + -(uintptr_t)globals % PAGE),
        (slot *)((char *)map_anonymous(64 * MB) + 32 * MB),
        aligned_alloc(PAGE, 4 * MB),
    };
    for (int i = 0; i < PLACES; i++)
        make_blocks(places[i], BLOCKS);
    REQUIRE(geteuid() == 0 ? setuid(65534) == 0 : prctl(PR_SET_DUMPABLE, 0) == 0);
    scrub();
    for (int round = 0; round < ROUNDS; round++) {
        /* The kernel may refuse a page that has just been read back. */
        for (int i = 0; i < PLACES; i++)
            if (!swap_out((void *)places[i]) && round == 0)
                skip("swap that takes a page when asked to");
        collect();
        leak(64 * MB);
    }
    for (int i = 0; i < PLACES; i++)
        check_blocks(places[i], BLOCKS);
    require_no_skips();
    REQUIRE(!collector_entry || statistics().cycles >= ROUNDS);
}
