/* Threads do nothing but swap two pointers, in pieces, so that most stops find both torn. */
#include "case.h"

static void *pairs[5][2];

NOINLINE static void swap_byte(volatile char *a, volatile char *b)
{
    char kept = *a;
    *a = *b;
    *b = kept;
}

static void by_calls(void)
{
    for (size_t i = 0; i < sizeof(void *); i++)
        swap_byte((char *)&pairs[0][0] + i, (char *)&pairs[0][1] + i);
}

static void backwards(void)
{
    volatile char *a = opaque(&pairs[1][0]), *b = opaque(&pairs[1][1]);
    for (size_t i = (size_t)opaque((void *)sizeof(void *)); i-- > 0;) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* As a compiler does without optimisation, it keeps everything in its frame. */
static void in_halves_through_the_frame(void)
{
    volatile uint16_t *volatile a = (uint16_t *)&pairs[2][0], *volatile b =
                                                                  (uint16_t *)&pairs[2][1];
    for (volatile int i = 0; i < 4; i++) {
        volatile uint16_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void by_xor(void)
{
    volatile uintptr_t *a = (uintptr_t *)&pairs[3][0], *b = (uintptr_t *)&pairs[3][1];
    *a ^= *b;
    *b ^= *a;
    *a ^= *b;
}

static void through_libc(void)
{
    char kept[3], *a = (char *)&pairs[4][0], *b = (char *)&pairs[4][1];
    size_t piece = (size_t)opaque((void *)2);
    for (size_t at = 0; at < sizeof(void *); at += piece) {
        memcpy(opaque(kept), a + at, piece);
        memcpy(opaque(a + at), b + at, piece);
        memcpy(opaque(b + at), kept, piece);
    }
}

int main(void)
{
    static void (*const swaps[])(void) = {by_calls, backwards, in_halves_through_the_frame, by_xor,
                                          through_libc};
    for (int i = 0; i < COUNT(swaps); i++) {
        pairs[i][0] = make_block(0);
        pairs[i][1] = make_block(7);
        scrub();
        threads_released = 0;
        repeat(swaps[i]);
        for (int round = 0; round < 20; round++) {
            collect();
            leak(MB);
        }
        finish();
        for (int k = 0; k < 2; k++)
            check_and_free(pairs[i][k], block_id(pairs[i][k]));
    }
}
