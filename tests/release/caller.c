/* Calls all of tracegc.h. It is compiled against the last release's header, and run on our library.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tracegc/tracegc.h>

enum { BLOCK_BYTES = 1000, LOST_BLOCKS = 10000 };

static void *volatile passing;

static struct tracegc_stats collect(void)
{
    struct {
        struct tracegc_stats stats;
        uint64_t beyond;
    } guarded = {.beyond = UINT64_MAX};
    tracegc_collect();
    tracegc_get_stats(&guarded.stats, sizeof guarded.stats);
    assert(guarded.beyond == UINT64_MAX);
    return guarded.stats;
}

static __attribute__((noinline)) uintptr_t keep_and_hide(void)
{
    char *block = malloc(BLOCK_BYTES);
    assert(block && tracegc_keep(memset(block, 'k', BLOCK_BYTES)) == 0);
    return ~(uintptr_t)block;
}

int main(void)
{
    static void *roots[4];
    assert(*tracegc_version());
    assert(tracegc_add_roots(roots, sizeof roots) == 0);
    assert(tracegc_remove_roots(roots, sizeof roots) == 0);
    assert(tracegc_remove_roots(roots, sizeof roots) == -1);

    volatile uintptr_t hidden = keep_and_hide();
    tracegc_pause();
    for (int i = 0; i < LOST_BLOCKS; i++)
        passing = malloc(BLOCK_BYTES);
    assert(collect().cycles == 0);
    tracegc_resume();

    struct tracegc_stats stats = collect();
    assert(stats.cycles > 0 && stats.skipped == 0 && !stats.skip_reason);
    assert(stats.reclaimed_blocks > LOST_BLOCKS / 2 && stats.reclaimed_blocks < 2 * LOST_BLOCKS);
    assert(stats.reclaimed_bytes > LOST_BLOCKS / 2 * BLOCK_BYTES);
    assert(stats.live_bytes >= BLOCK_BYTES && stats.heap_bytes >= stats.used_bytes);
    assert(stats.stalls > 0 && stats.total_stall_ns >= stats.longest_stall_ns);
    assert(strcmp(stats.marking, "stop") == 0);

    char *kept = (char *)~hidden;
    assert(kept[0] == 'k' && kept[BLOCK_BYTES - 1] == 'k' && tracegc_unkeep(kept) == 0);
    return 0;
}
