/* A large block is read in pieces. A chance match keeps nothing, even where two of them meet.
 * max-rss: 320 */
#include "random.h"

enum { PLACES = 1020, OFFSETS = 17, APART = 64 * 1024 };

static slot live;

/* Each lost block gets a match at every word of the 136 bytes before a multiple of 64 KiB. */
NOINLINE static void lose_and_match(void)
{
    static size_t place;
    uint64_t match = (uint64_t)0xbeef << 48 | ((uintptr_t)random_block(8 * MB) + 12345);
    for (size_t offset = 0; offset < OFFSETS; offset++, place = (place + 1) % PLACES)
        memcpy((char *)live + (place + 1) * APART - 8 * offset - 3, &match, sizeof match);
}

int main(void)
{
    live = random_block(64 * MB);
    make_a_leak_known();
    for (int i = 0; i < 100; i++)
        lose_and_match();
}
