/* As V8 does, the program reserves address space that no child inherits, and uses a little of it.
 * The rest stays untouched. */
#include "cycles.h"

int main(void)
{
    char *region = mmap(NULL, GB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED || madvise(region, GB, MADV_DONTFORK) != 0)
        skip("MADV_DONTFORK");
    slot *used = (slot *)(region + 300 * MB);
    REQUIRE(mprotect((void *)used, LARGEST_PAGE, PROT_READ | PROT_WRITE) == 0);
    make_blocks(used, BLOCKS);
    churn();
    check_blocks(used, BLOCKS);
    require_no_skips();
}
