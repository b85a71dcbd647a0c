/* Plain C that indexes a table from `low` and forgets to free it. With optimisation, GCC keeps
 * only table - 8 * low, which points outside the block. */
#include "case.h"

NOINLINE static void pause_at(long key)
{
    if (key % 20000 == 0)
        churn();
}

NOINLINE static void walk_table(long low, long high)
{
    uint64_t *table = malloc((high - low) * sizeof *table);
    REQUIRE(table);
    for (long key = low; key < high; key++)
        table[key - low] = pattern((int)key);
    for (long key = low; key < high; key++) {
        pause_at(key);
        if (table[key - low] != pattern((int)key))
            fail("live table damaged at key %ld", key);
    }
}

int main(void)
{
    long low = (long)opaque((void *)50000001);
    walk_table(low, low + (long)opaque((void *)60000));
}
