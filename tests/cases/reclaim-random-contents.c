/* Lost buffers hold compressed or encrypted bytes, which now and then look like pointers to one
 * another.
 *
 * max-rss: 256 */
#include "case.h"

static uint64_t state = 88172645463325252;
static slot current;

NOINLINE static void *random_block(size_t size)
{
    uint64_t *block = malloc(size);
    REQUIRE(block);
    for (size_t i = 0; i < size / 8; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        block[i] = state;
    }
    return opaque(block);
}

int main(void)
{
    for (int i = 0; i < 125; i++)
        current = random_block(16 * MB);
}
