/* A leak that begins after a clean start is cured too, and no cycle on the way reports less than
 * is live. The first one comes late, and its peak depends on the marker's share of the CPU.
 * max-rss: 512 */
#include "cycles.h"

static slot live[512];

int main(void)
{
    for (int i = 0; i < COUNT(live); i++)
        live[i] = written_block(64 * KB);
    collect();
    for (int i = 0; i < 768; i++) {
        written_block(MB);
        struct tracegc_stats stats = statistics();
        if (garbage_is_reclaimed() && stats.cycles && stats.live_bytes < 32 * MB)
            fail("32 MB are live, and cycle %lu reports %lu bytes", stats.cycles, stats.live_bytes);
    }
}
