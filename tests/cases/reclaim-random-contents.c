/* Lost buffers hold compressed or encrypted bytes, which now and then look like pointers to one
 * another.
 * max-rss: 256 */
#include "random.h"

static slot current;

int main(void)
{
    for (size_t size = 64 * KB; size <= 16 * MB; size *= 16)
        for (size_t lost = 0; lost < (size < 16 * MB ? 256 * MB : GB); lost += size)
            current = random_block(size);
}
