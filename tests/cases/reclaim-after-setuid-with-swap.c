/* A daemon drops its privileges on a host where swap is in use. That is what a cycle must assume
 * when sysinfo is denied. It has large mappings, which it has hardly touched. */
#include "cycles.h"
#include "filter.h"

int main(void)
{
    char *arena = mmap(NULL, 4 * GB, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(arena != MAP_FAILED);
    make_blocks((slot *)(arena + GB), BLOCKS);
    deny((int[]){SYS_sysinfo}, 1);
    REQUIRE(geteuid() == 0 ? setuid(65534) == 0 : prctl(PR_SET_DUMPABLE, 0) == 0);
    churn();
    check_blocks((slot *)(arena + GB), BLOCKS);
    require_no_skips();
}
