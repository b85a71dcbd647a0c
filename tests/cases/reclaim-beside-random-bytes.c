/* 32 MB of live random bytes and small integers hold few false pointers, so garbage still goes.
 * max-rss: 192 */
#include "case.h"

static slot noise[512];

int main(void)
{
    uint64_t state = 88172645463325252;
    for (int i = 0; i < COUNT(noise); i++) {
        uint64_t *words = noise[i] = malloc(64 * KB);
        for (size_t at = 0; at < 64 * KB / sizeof *words; at++) {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            words[at] = i % 2 ? state : state >> 32;
        }
    }
    make_a_leak_known();
    for (int i = 0; i < 128; i++) {
        leak(2 * MB);
        written_block(2 * MB);
    }
}
