#include "tests/stress/mutator.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tracegc/tracegc.h>
#include <unistd.h>

enum {
    LIVE_BLOCKS = 12000,
    LARGE_AREA_BYTES = 1 << 20,
    SMALL_AREA_BYTES = 64 << 10,
    MOST_STEPS_PER_THREAD = 100000,
};

_Atomic bool mutators_must_end;

static pthread_mutex_t exchange_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t exchange_words[2 * NODE_CELLS];
static struct node exchange;

static void *map(size_t bytes, int sharing)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

/* Walks down from one of the first areas to an empty cell, checking all that it passes. *full is a
 * cell on the way, mostly the last, or has a null cell. */
static struct place descend(struct mutator *mutator, size_t areas, struct place *full)
{
    struct node *node = &mutator->areas[random_below(areas)];
    bool settled = false;
    *full = (struct place){0};
    for (;;) {
        struct place place = model_place(node, random_below(node->cell_count));
        if (!place.cell->target)
            return place;
        model_check(node = place.cell->target);
        if (!settled)
            *full = place;
        settled |= random_below(16) == 0;
        if (!node->cell_count)
            return (struct place){0};
    }
}

static struct place find_empty(struct mutator *mutator, size_t areas)
{
    struct place empty, full;
    while (!(empty = descend(mutator, areas, &full)).cell)
        continue;
    return empty;
}

static struct held take_any(struct mutator *mutator)
{
    struct place full;
    descend(mutator, AREA_COUNT, &full);
    return full.cell ? model_take(full) : model_allocate();
}

static void put_anywhere(struct mutator *mutator, struct held held)
{
    model_put(find_empty(mutator, AREA_COUNT), held);
}

/* The steps */

static void allocate_or_discard(struct mutator *mutator)
{
    if (model_live_blocks < LIVE_BLOCKS)
        put_anywhere(mutator, model_allocate());
    else
        model_discard(take_any(mutator), random_below(2));
}

static void move(struct mutator *mutator)
{
    put_anywhere(mutator, take_any(mutator));
}

static void resize(struct mutator *mutator)
{
    put_anywhere(mutator, model_resize(take_any(mutator)));
}

static void lose_a_ring(struct mutator *mutator)
{
    (void)mutator;
    size_t bytes = sizeof(void *) + random_below(2048);
    void *volatile *first = malloc(bytes), *volatile *second = malloc(bytes);
    REQUIRE(first && second);
    *first = (void *)second;
    *second = (void *)first;
    model_lost_bytes += 2 * bytes; /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void move_through_vector_register(struct mutator *mutator)
{
    struct held held = take_any(mutator);
    double carrier;
    memcpy(&carrier, &held.start, sizeof carrier);
    for (size_t spins = random_below(20000); spins > 0; spins--)
#ifdef __x86_64__
        __asm__ volatile("" : "+x"(carrier));
#else
        __asm__ volatile("" : "+w"(carrier));
#endif
    memcpy(&held.start, &carrier, sizeof carrier);
    put_anywhere(mutator, held);
}

static void move_after_yielding(struct mutator *mutator)
{
    struct held held = take_any(mutator);
    sched_yield();
    put_anywhere(mutator, held);
}

static void move_through_pipe(struct mutator *mutator)
{
    struct held held = take_any(mutator);
    struct place place = find_empty(mutator, AREA_COUNT);
    uintptr_t word = model_assign(place.cell, held);
    REQUIRE(write(mutator->pipe[1], &word, sizeof word) == sizeof word);
    explicit_bzero(&word, sizeof word);
    REQUIRE(read(mutator->pipe[0], place.bytes, sizeof word) == sizeof word);
}

enum { CARRIED = 16, RECORD_BYTES = 1 + sizeof(char *) };

/* Trees that are held only by packed records, in which they are about to be torn. */
struct carrier {
    struct node *nodes[CARRIED];
    char records[CARRIED * RECORD_BYTES + 1];
};

static __attribute__((noinline)) void load_carrier(struct mutator *mutator, struct carrier *carrier)
{
    for (size_t i = 0; i < CARRIED; i++) {
        struct held held = take_any(mutator);
        carrier->nodes[i] = held.node;
        memcpy(carrier->records + i * RECORD_BYTES, &held.start, sizeof held.start);
    }
}

static void unload_carrier(struct mutator *mutator, struct carrier *carrier)
{
    for (size_t i = 0; i < CARRIED; i++) {
        struct held held = {carrier->nodes[i], NULL};
        memcpy(&held.start, carrier->records + i * RECORD_BYTES, sizeof held.start);
        model_check(held.node);
        put_anywhere(mutator, held);
    }
}

static void move_with_overlap(struct mutator *mutator)
{
    struct carrier carrier;
    volatile size_t bytes = sizeof carrier.records - 1;
    load_carrier(mutator, &carrier);
    for (size_t rounds = random_below(100000); rounds > 0; rounds--) {
        memmove(carrier.records + 1, carrier.records, bytes);
        memmove(carrier.records, carrier.records + 1, bytes);
    }
    unload_carrier(mutator, &carrier);
}

/* An even number of times, so that each record ends where it began. */
static void swap_bytewise(struct mutator *mutator)
{
    struct carrier carrier;
    load_carrier(mutator, &carrier);
    volatile char *low = carrier.records, *high = low + CARRIED / 2 * RECORD_BYTES;
    for (size_t rounds = 2 * random_below(100000); rounds > 0; rounds--) {
        for (size_t i = 0; i < CARRIED / 2 * RECORD_BYTES; i++) {
            char kept = low[i];
            low[i] = high[i];
            high[i] = kept;
        }
    }
    unload_carrier(mutator, &carrier);
}

static __attribute__((noinline)) uintptr_t take_biased(struct mutator *mutator, size_t low,
                                                       struct node **node)
{
    struct held held = take_any(mutator);
    *node = held.node;
    /* Until the caller has the base. */
    mutator->in_transit = held.start;
    return (uintptr_t)held.start - sizeof(long) * low;
}

static void index_from_afar(struct mutator *mutator)
{
    struct node *node;
    size_t low = random_below(SIZE_MAX);
    uintptr_t base = take_biased(mutator, low, &node);
    mutator->in_transit = NULL;
    for (size_t rounds = random_below(200); rounds > 0; rounds--) {
        sched_yield();
        __asm__ volatile("" : "+r"(base), "+r"(low));
        (void)*(volatile char *)(base + sizeof(long) * low);
    }
    struct held held = {node, (char *)(base + sizeof(long) * low)};
    model_check(node);
    put_anywhere(mutator, held);
}

static void trade_with_other_threads(struct mutator *mutator)
{
    struct held given = take_any(mutator), received = {0};
    pthread_mutex_lock(&exchange_lock);
    struct place place = model_place(&exchange, random_below(NODE_CELLS));
    if (place.cell->target)
        received = model_take(place);
    model_put(place, given);
    pthread_mutex_unlock(&exchange_lock);
    if (received.node)
        put_anywhere(mutator, received);
}

static void remap_area(struct mutator *mutator)
{
    struct node *area = &mutator->areas[AREA_MOVING];
    void *to = map(area->bytes, MAP_PRIVATE);
    REQUIRE(mremap(model_start(area), area->bytes, area->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                   to) == to);
    area->hidden_start = ~(uintptr_t)to;
}

static void protect_area_awhile(struct mutator *mutator)
{
    struct node *area = &mutator->areas[AREA_PROTECTED];
    REQUIRE(mprotect(model_start(area), area->bytes, PROT_NONE) == 0);
    REQUIRE(usleep(random_below(500)) == 0 || errno == EINTR);
    REQUIRE(mprotect(model_start(area), area->bytes, PROT_READ | PROT_WRITE) == 0);
}

static void check_forest(struct mutator *mutator)
{
    for (int i = 0; i < AREA_COUNT; i++)
        model_check_tree(&mutator->areas[i]);
}

static void advise_on_shared_area(struct mutator *mutator, int advice)
{
    struct node *area = &mutator->areas[AREA_SHARED];
    REQUIRE(madvise(model_start(area), area->bytes, advice) == 0);
}

/* The parent waits, since the child sees its writes to the shared area. The child gets no other
 * mutator's, where the verifier would find what was written after the marker had looked. */
static void check_in_a_child(struct mutator *mutator)
{
    static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;
    REQUIRE(pthread_mutex_lock(&forking) == 0);
    advise_on_shared_area(mutator, MADV_DOFORK);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        tracegc_collect();
        for (int i = 0; i < 1000; i++)
            lose_a_ring(mutator);
        check_forest(mutator);
        _exit(0);
    }
    advise_on_shared_area(mutator, MADV_DONTFORK);
    REQUIRE(pthread_mutex_unlock(&forking) == 0);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void collect(struct mutator *mutator)
{
    tracegc_collect();
    check_forest(mutator);
}

static void take_a_step(struct mutator *mutator)
{
    static const struct {
        size_t weight;
        void (*run)(struct mutator *);
    } steps[] = {
        {80000, allocate_or_discard},
        {80000, move},
        {20000, resize},
        {10000, lose_a_ring},
        {4000, trade_with_other_threads},
        {4000, move_through_pipe},
        {500, move_through_vector_register},
        {200, move_after_yielding},
        {40, move_with_overlap},
        {40, swap_bytewise},
        {40, index_from_afar},
        {40, remap_area},
        {40, protect_area_awhile},
        {10, check_forest},
        {1, check_in_a_child},
        {1, collect},
    };
    size_t total = 0, i = 0;
    for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
        total += steps[k].weight;
    for (size_t lot = random_below(total); lot >= steps[i].weight; i++)
        lot -= steps[i].weight;
    steps[i].run(mutator);
    mutator->steps++;
}

/* The threads */

static void *open_plugin_area(struct mutator *mutator)
{
    void *plugin = dlopen(mutator->plugin_path, RTLD_NOW);
    REQUIRE(plugin);
    /* Its thread-local storage is in a block that the loader allocates. */
    void *(*find)(void) = (void *(*)(void))dlsym(plugin, "plugin_area");
    REQUIRE(find);
    model_describe_area(&mutator->areas[AREA_PLUGIN], find(), sizeof mutator->globals);
    return plugin;
}

static void *live_as_thread(void *argument)
{
    static _Thread_local uintptr_t local_words[2 * NODE_CELLS];
    uintptr_t stack_words[2 * NODE_CELLS] = {0};
    struct mutator *mutator = argument;
    random_seed(mutator->seed + (mutator->steps << 8));
    stack_t alternate = {.ss_sp = malloc(SMALL_AREA_BYTES), .ss_size = SMALL_AREA_BYTES};
    REQUIRE(random_below(2) || sigaltstack(&alternate, NULL) == 0);
    model_describe_area(&mutator->areas[AREA_STACK], stack_words, sizeof stack_words);
    model_describe_area(&mutator->areas[AREA_THREAD_LOCAL], local_words, sizeof local_words);
    void *plugin = open_plugin_area(mutator);

    for (size_t left = 1 + random_below(MOST_STEPS_PER_THREAD); left && !mutators_must_end; left--)
        take_a_step(mutator);

    check_forest(mutator);
    for (int area = AREA_STACK; area < AREA_COUNT; area++) {
        for (unsigned i = 0; i < NODE_CELLS; i++) {
            struct place place = model_place(&mutator->areas[area], i);
            if (place.cell->target)
                model_put(find_empty(mutator, AREA_STACK), model_take(place));
        }
    }
    REQUIRE(dlclose(plugin) == 0 && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    free(alternate.ss_sp);
    return NULL;
}

static void forget_area(struct node *area)
{
    for (unsigned i = 0; i < NODE_CELLS; i++)
        if (area->cells[i].target)
            model_discard(model_take(model_place(area, i)), false);
}

static void map_area(struct mutator *mutator, enum area area, size_t bytes, int sharing)
{
    model_describe_area(&mutator->areas[area], map(bytes, sharing), bytes);
}

void mutators_prepare(void)
{
    model_describe_area(&exchange, exchange_words, sizeof exchange_words);
}

void *mutator_run(void *argument)
{
    struct mutator *mutator = argument;
    random_seed(~mutator->seed);
    REQUIRE(pipe(mutator->pipe) == 0);
    model_describe_area(&mutator->areas[AREA_GLOBAL], mutator->globals, sizeof mutator->globals);
    map_area(mutator, AREA_LARGE, LARGE_AREA_BYTES, MAP_PRIVATE);
    map_area(mutator, AREA_MOVING, LARGE_AREA_BYTES, MAP_PRIVATE);
    map_area(mutator, AREA_SHARED, SMALL_AREA_BYTES, MAP_SHARED);
    advise_on_shared_area(mutator, MADV_DONTFORK);
    map_area(mutator, AREA_PROTECTED, LARGE_AREA_BYTES, MAP_PRIVATE);
    while (!mutators_must_end) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, live_as_thread, mutator) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
    }
    for (int area = 0; area < AREA_STACK; area++)
        forget_area(&mutator->areas[area]);
    return NULL;
}

void mutators_finish(void)
{
    forget_area(&exchange);
}
