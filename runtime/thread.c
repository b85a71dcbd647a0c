#include "runtime/thread.h"

#include "base/arch.h"
#include "base/glibc.h"
#include "runtime/instance.h"
#include "runtime/next.h"

#include <pthread.h>
#include <string.h>

enum { FREES_BEFORE_CACHE = 16, WIPED_BYTES = 768 };

static const struct cache not_yet = CACHE_NONE, no_more = CACHE_NONE;

THREAD_LOCAL struct cache *thread_cache = (struct cache *)&not_yet;
static THREAD_LOCAL uint8_t uncached_frees;

static pthread_key_t exit_key;
static bool has_exit_key;

static void on_thread_exit(void *cache)
{
    thread_cache = (struct cache *)&no_more;
    cache_destroy(&instance.heap, cache);
}

static void make_exit_key(void)
{
    has_exit_key = NEXT(pthread_key_create)(&exit_key, on_thread_exit) == 0;
}

struct cache *thread_adopt_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct cache *cache = thread_cache == &not_yet ? cache_create(&instance.heap) : NULL;
    if (cache) {
        /* First, since pthread_setspecific() may allocate. */
        thread_cache = cache;
        cache->countdown = -1; /* so that its first allocation is a slow one, of whatever size */
        int saved_errno = errno;
        /* The first thread has no use for the key, and makes no system call for it this way. */
        if (cache->tid != cache->pid && !glibc_is_single_threaded() &&
            NEXT(pthread_once)(&once, make_exit_key) == 0 && has_exit_key)
            NEXT(pthread_setspecific)(exit_key, cache);
        errno = saved_errno;
    }
    return thread_cache;
}

struct cache *thread_cache_for_free(void)
{
    return thread_cache == &not_yet && ++uncached_frees > FREES_BEFORE_CACHE ? thread_adopt_cache()
                                                                             : thread_cache;
}

NOINLINE void thread_wipe_dead_frames(void)
{
    char frames[WIPED_BYTES];
    explicit_bzero(frames, sizeof frames);
    arch_wipe_vectors();
}
