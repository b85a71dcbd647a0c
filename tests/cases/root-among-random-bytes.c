/* Packed and tagged pointers lie far apart in random bytes, where chance matches are sifted out. */
#include "random.h"

enum { APART = 16 * KB, KINDS = 5, DENSE_APART = 200 };

static const struct {
    size_t misalignment, interior;
    uintptr_t tag;
} kinds[KINDS] = {{3, 15, 0}, {0, 0, 0xbeef}, {5, 0, 0xbeef}, {1, 9, 0xfff8}, {0, 7, 0x8100}};

NOINLINE static void hide(char *at, int id, size_t interior, uintptr_t tag)
{
    uintptr_t word = ((uintptr_t)make_block(id) + interior) | tag << 48;
    memcpy(at, &word, sizeof word);
}

NOINLINE static void check(const char *at, int id, size_t interior)
{
    uintptr_t word;
    memcpy(&word, at, sizeof word);
    check_block((void *)((word << 16 >> 16) - interior), id);
}

int main(void)
{
    char *sparse = random_block((BLOCKS + 1) * APART), *dense = random_block(MB);
    char *header[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        hide(sparse + (i + 1) * APART - 1000 + kinds[i % KINDS].misalignment, i,
             kinds[i % KINDS].interior, kinds[i % KINDS].tag);
        hide(dense + APART + i * DENSE_APART + 1, i, block_size(i) - 1, 0xbeef);
        hide((header[i] = random_block(APART)) + 3, i, block_size(i) - 1, 0xbeef);
    }
    churn();
    for (int i = 0; i < BLOCKS; i++) {
        check(sparse + (i + 1) * APART - 1000 + kinds[i % KINDS].misalignment, i,
              kinds[i % KINDS].interior);
        check(dense + APART + i * DENSE_APART + 1, i, block_size(i) - 1);
        check(header[i] + 3, i, block_size(i) - 1);
    }
}
