/* The tail that realloc cuts from a large block was read-only. Its next owner must be able to
 * write it.
 *
 * max-rss: none */
#include "case.h"

int main(void)
{
    for (size_t size = 512 * KB; size <= 8 * MB; size *= 2) {
        char *block = written_block(size);
        char *tail = (char *)(((uintptr_t)block + size * 3 / 4) & -PAGE);
        REQUIRE(mprotect(tail, 4 * PAGE, PROT_READ) == 0);
        REQUIRE(opaque(realloc(block, size * 5 / 8)));
        for (int i = 0; i < 64; i++)
            written_block(64 * KB + i % 4 * 100 * KB);
    }
}
