#include "tests/collector/fake_world.h"

#include "base/check.h"

#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The thread sanitizer allows only the low one, and the address sanitizer only the high one. */
#if defined(__SANITIZE_THREAD__)
#define LOW_HEAP 1
#elif defined(__has_feature)
#define LOW_HEAP __has_feature(thread_sanitizer)
#else
#define LOW_HEAP 0
#endif
#define HEAP_BASE (LOW_HEAP ? 128 * GIB : (uintptr_t)0x16f8 << 32)

struct fake fake;

static struct {
    void (*body)(void *);
    void *argument;
    pid_t pid;
    int sockets[2]; /* the clone asks for the interlude, and hears when it is over */
    bool is_self;
} clone_state;

static reason stop(struct world *world)
{
    (void)world;
    return fake.refusal;
}

static void do_nothing(struct world *world)
{
    (void)world;
}

static void each_root(struct world *world, enum root_scope scope, root_fn *visit, void *argument)
{
    (void)world;
    struct range range = {(uintptr_t)fake.roots, (uintptr_t)(fake.roots + FAKE_ROOTS)};
    if (scope != ROOTS_NOT_CLONED)
        visit(argument, &(struct root){.range = range, .name = ""});
}

static bool each_fragile(struct world *world, range_fn *visit, void *argument)
{
    (void)world, (void)visit, (void)argument;
    return true;
}

static void read_range(struct world *world, struct range range, void *buffer, bytes_fn *visit,
                       void *argument)
{
    (void)world, (void)buffer;
    if (range_holds(range, (uintptr_t)fake.interlude_at)) {
        char byte = 0;
        fake.interlude_at = NULL;
        if (clone_state.is_self)
            TG_CHECK(write(clone_state.sockets[1], &byte, 1) == 1 &&
                     read(clone_state.sockets[1], &byte, 1) == 1);
        else
            fake.interlude();
    }
    visit(argument, range.start, (const void *)range.start, range_bytes(range));
}

static bool reads_beside(struct world *world)
{
    (void)world;
    return !fake.no_tracking;
}

static bool track(struct world *world)
{
    (void)world;
    fake.write_count = 0;
    return !fake.no_tracking;
}

static void each_written(struct world *world, root_fn *visit, void *argument)
{
    while (fake.write_count > 0) {
        uintptr_t place = fake.writes[--fake.write_count];
        struct range page = os_pages_around((struct range){place, place + 1});
        visit(argument, &(struct root){.range = page, .kind = ROOT_HEAP, .name = ""});
    }
    if (fake.heap.chunks.lock.state != LOCK_FREE)
        each_root(world, ROOTS_ALL, visit, argument);
}

static bool start_clone(struct world *world, void (*body)(void *), void *argument)
{
    (void)world;
    clone_state.body = body;
    clone_state.argument = argument;
    if (fake.no_cloning || fake.barrier_off)
        return !fake.no_cloning;
    TG_CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, clone_state.sockets) == 0);
    TG_CHECK((clone_state.pid = fork()) >= 0);
    if ((clone_state.is_self = clone_state.pid == 0)) {
        body(argument);
        _exit(0);
    }
    close(clone_state.sockets[1]);
    return true;
}

static bool await_clone(struct world *world)
{
    (void)world;
    if (fake.barrier_off) {
        clone_state.body(clone_state.argument);
        return true;
    }
    char byte;
    if (read(clone_state.sockets[0], &byte, 1) == 1) {
        fake.interlude_at = NULL;
        fake.interlude();
        TG_CHECK(write(clone_state.sockets[0], &byte, 1) == 1);
    }
    int status;
    TG_CHECK(waitpid(clone_state.pid, &status, 0) == clone_state.pid && status == 0);
    close(clone_state.sockets[0]);
    return true;
}

struct job {
    void (*body)(void *);
    void *argument;
};

static void *run_job(void *argument)
{
    const struct job *job = argument;
    job->body(job->argument);
    return NULL;
}

static void parallel(struct world *world, unsigned most, void (*body)(void *), void *argument)
{
    (void)world;
    pthread_t threads[MOST_MARKING_THREADS];
    struct job job = {body, argument};
    for (unsigned i = 1; i < most; i++)
        TG_CHECK(pthread_create(&threads[i], NULL, run_job, &job) == 0);
    body(argument);
    for (unsigned i = 1; i < most; i++)
        TG_CHECK(pthread_join(threads[i], NULL) == 0);
}

void fake_setup(void)
{
    static const struct world_methods methods = {
        .stop = stop,
        .resume = do_nothing,
        .each_root = each_root,
        .each_fragile = each_fragile,
        .read = read_range,
        .reads_beside = reads_beside,
        .track = track,
        .each_written = each_written,
        .untrack = do_nothing,
        .clone = start_clone,
        .await_clone = await_clone,
        .parallel = parallel,
    };
    fake.world.methods = &methods;
    fake.collector.heap = &fake.heap;
    fake.collector.world = &fake.world;
    TG_CHECK(heap_init(&fake.heap, HEAP_BASE, 64 * GIB));
    TG_CHECK((fake.cache = cache_create(&fake.heap)));
}

void *fake_allocate(size_t bytes)
{
    void *block = block_allocate(&fake.heap, fake.cache, (struct request){bytes, .zeroed = true});
    TG_CHECK(block);
    return block;
}

void fake_free(void *block)
{
    struct slot slot;
    TG_CHECK(heap_resolve(&fake.heap, (uintptr_t)block, &slot));
    block_free(&fake.heap, fake.cache, &slot);
}

bool fake_is_block(const void *block)
{
    struct slot slot;
    return heap_resolve(&fake.heap, (uintptr_t)block, &slot) && slot.start == (uintptr_t)block &&
           (state_load(slot.state) & SLOT_LIVE_BIT);
}

void fake_store(void *place, const void *pointer)
{
    memcpy(place, &pointer, sizeof pointer);
    TG_CHECK(fake.write_count < FAKE_MOST_WRITES);
    if (!fake.barrier_off && heap_layout_is_held(&fake.heap))
        fake.writes[fake.write_count++] = (uintptr_t)place;
}

void fake_verify_heap(void)
{
    TG_CHECK(heap_lock_all(&fake.heap, OS_NO_DEADLINE));
    heap_verify(&fake.heap);
    heap_unlock_all(&fake.heap);
}

struct cycle_result fake_collect(enum marking marking, unsigned threads)
{
    fake.world.failure = NULL;
    struct cycle_result result =
        cycle_run(&fake.collector,
                  (struct cycle_plan){marking, true, threads, .concurrent_threads = threads});
    fake_verify_heap();
    return result;
}

uint64_t fake_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
    return mixed ^ mixed >> 29;
}
