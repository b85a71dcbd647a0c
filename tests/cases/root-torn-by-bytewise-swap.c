/* A generic shuffle swaps its elements one byte at a time, as many sort routines do. */
#include "case.h"

enum { ITEMS = 4096 };
static void *items[ITEMS];

NOINLINE static void swap(volatile char *a, volatile char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void shuffle(void)
{
    static unsigned seed;
    for (int i = 1; i < ITEMS; i++)
        swap((char *)&items[i], (char *)&items[rand_r(&seed) % i], sizeof *items);
}

int main(void)
{
    for (int i = 0; i < ITEMS; i++)
        items[i] = make_block(8 * i + i % 5);
    repeat(shuffle);
    for (int round = 0; round < 6; round++)
        churn();
    finish();
    for (int i = 0; i < ITEMS; i++)
        check_and_free(items[i], block_id(items[i]));
}
