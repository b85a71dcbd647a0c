/* Each thread of a pool serves one request, frees all that it allocated, and waits. */
#include "case.h"

enum { THREADS = 500, PER_SIZE = 48 };

static void *serve_once(UNUSED void *unused)
{
    for (size_t size = 16; size < 10 * KB; size += size / 8 + 16) {
        void *blocks[PER_SIZE];
        for (int i = 0; i < PER_SIZE; i++)
            blocks[i] = written_block(size);
        for (int i = 0; i < PER_SIZE; i++)
            free(blocks[i]);
    }
    announce_ready();
    pause();
    return NULL;
}

int main(void)
{
    for (int i = 0; i < THREADS; i++) {
        spawn(serve_once, NULL);
        await_ready(i + 1);
    }
}
