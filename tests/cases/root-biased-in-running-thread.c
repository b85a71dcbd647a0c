/* A running thread holds one block only as its distance from another, and a third only as a base
 * that is far outside it, with an index that brings it back. */
#include "case.h"

enum { ID = 4, WORDS = 1024 / 8 };

static void hold_in_pieces(void)
{
    uintptr_t first = (uintptr_t)make_block(ID), distance = (uintptr_t)make_block(ID) - first;
    long low = (long)opaque((void *)-1000000007);
    uintptr_t base = (uintptr_t)make_block(ID) - 8 * low;
    __asm__ volatile("" : "+r"(distance), "+r"(base));
    scrub();
    announce_ready();
    while (!threads_released) {
        for (long i = 0; i < WORDS; i++) {
            __asm__ volatile("" : "+r"(distance), "+r"(base), "+r"(first), "+r"(i));
            if (*(uint64_t *)(first + 8 * i + distance) != pattern(ID) ||
                *(uint64_t *)(base + 8 * (low + i)) != pattern(ID))
                fail("live block damaged at word %ld", i);
        }
    }
}

int main(void)
{
    start(hold_in_pieces);
    churn();
    finish();
}
