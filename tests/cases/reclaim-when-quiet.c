/* A pool of threads serves a burst, frees it all and waits, and so does the main thread. Though
 * nothing is allocated any more, the memory goes back.
 * max-rss: none */
#include "case.h"

enum { THREADS = 24, PER_SIZE = 48 };

static pthread_barrier_t all_there;

static void *serve_once(UNUSED void *unused)
{
    pthread_barrier_wait(&all_there);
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
    if (!collector_entry)
        return 0;
    pthread_barrier_init(&all_there, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        spawn(serve_once, NULL);
    await_ready(THREADS);
    /* Memory that is needed again and again is kept at first. */
    for (int i = 0; i < 4; i++)
        free(written_block(48 * MB));
    for (long began = now_ms(); usage_bytes(USAGE_RESIDENT) > 16 * MB;) {
        if (now_ms() - began > 15000)
            fail("%zu MB are still resident", usage_bytes(USAGE_RESIDENT) / MB);
        REQUIRE(usleep(100000) == 0);
    }
}
