/* The only pointers keep moving between distant pages of a large shared pool, and the heap. At
 * times the program also drops each page from its tables as soon as it has written to it. */
#include "case.h"

#define POOL_BYTES (16 * MB)
static char *pool;
static volatile int drops_pages;

static void move_blocks(void)
{
    slot *here = calloc(BLOCKS, sizeof *here), *aside = calloc(BLOCKS, sizeof *aside);
    make_blocks(here, BLOCKS);
    announce_ready();
    for (size_t step = 1; !threads_released; step++) {
        slot *there =
            step % 4
                ? (slot *)(pool + (POOL_BYTES / LARGEST_PAGE - step * 37 % 255 - 1) * LARGEST_PAGE)
                : aside;
        for (int i = 0; i < BLOCKS; i++) {
            there[i] = here[i];
            here[i] = NULL;
        }
        here = there;
        if (drops_pages && there != aside)
            REQUIRE(madvise((void *)there, LARGEST_PAGE, MADV_DONTNEED) == 0);
        scrub();
        usleep(500);
    }
    check_blocks(here, BLOCKS);
}

int main(void)
{
    pool = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pool != MAP_FAILED &&
            madvise(memset(pool, 0, POOL_BYTES), POOL_BYTES, MADV_DONTNEED) == 0);
    start(move_blocks);
    for (int round = 0; round < 16; round++) {
        drops_pages = round % 2;
        collect();
        leak(2 * MB);
    }
    finish();
}
