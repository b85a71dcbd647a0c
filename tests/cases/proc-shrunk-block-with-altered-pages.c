/* The tail that realloc cuts from a block was read-only, or is wiped in a child. Its next owner
 * must be able to write it, and so must keep what it wrote through a fork. max-rss: none */
#include "case.h"

static char *next_owners[64];

static size_t owner_size(int i)
{
    return 64 * KB + i % 4 * 100 * KB;
}

static void check_next_owners(void)
{
    for (int i = 0; i < COUNT(next_owners); i++)
        for (size_t at = 0; at < owner_size(i); at += PAGE)
            REQUIRE(next_owners[i][at]);
}

int main(void)
{
    for (int wipes = 0; wipes < 2; wipes++) {
        for (size_t size = 512 * KB; size <= 8 * MB; size *= 2) {
            char *block = written_block(size);
            char *tail = (char *)(((uintptr_t)block + size * 3 / 4) & -PAGE);
            REQUIRE((wipes ? madvise(tail, 4 * PAGE, MADV_WIPEONFORK)
                           : mprotect(tail, 4 * PAGE, PROT_READ)) == 0);
            REQUIRE(opaque(realloc(block, size * 5 / 8)));
            for (int i = 0; i < COUNT(next_owners); i++)
                next_owners[i] = written_block(owner_size(i));
            require_success(fork_child(check_next_owners));
        }
    }
}
