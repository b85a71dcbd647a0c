/* Another process has filled a large shared pool. The only pointers lie in pages of it that this
 * one has never touched, at any alignment, and none of it may become resident here.
 * max-rss: 48 */
#include "cycles.h"

#define POOL_BYTES (80 * MB)
static char *pool;

static char *place_of(int id)
{
    return pool + (id + 1) * MB - id % 20;
}

static void churn_and_check(void)
{
    scrub();
    for (int round = 0; round < 3; round++) {
        collect();
        leak(8 * MB);
    }
    for (int i = 0; i < BLOCKS; i++) {
        void *block;
        memcpy(&block, place_of(i), sizeof block);
        check_block(block, i);
    }
    require_no_skips();
}

NOINLINE static void hide_blocks(void)
{
    for (int i = 0; i < BLOCKS; i++)
        memcpy(place_of(i), &(void *){make_block(i)}, sizeof(void *));
}

int main(void)
{
    pool = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pool != MAP_FAILED);
    for (size_t at = 0; at < POOL_BYTES; at += MB)
        REQUIRE(madvise(memset(pool + at, 0x99, MB), MB, MADV_DONTNEED) == 0);
    hide_blocks();
    require_success(fork_child(churn_and_check));
}
