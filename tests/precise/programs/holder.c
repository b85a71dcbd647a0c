/* Precise objects that hold the only pointers to malloc blocks, under the conservative collector.
 *
 *   holder flat|generations|in-place
 *                             the blocks must stay, even in mid-copy, and go with their objects
 *   holder wait               holds them until standard input ends */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tracegc/precise.h>
#include <tracegc/tracegc.h>

enum { HOLDERS = 2000, BLOCK_BYTES = 1000, STALE_ALLOWANCE = 20 };

/* The block is in the first word, which a forwarding address overwrites. */
struct holder {
    unsigned char *block;
    size_t bytes, number;
    struct holder *next;
};

static __typeof__(tracegc_collect) *collect_blocks;
static __typeof__(tracegc_get_stats) *get_stats;
static bool interrupt_copying;

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

static struct tracegc_stats stats_after_cycle(void)
{
    struct tracegc_stats stats;
    collect_blocks();
    get_stats(&stats, sizeof stats);
    require(stats.cycles && !stats.skip_reason, "the conservative cycle did not run");
    return stats;
}

static size_t size(const void *object, uintptr_t tag)
{
    (void)tag;
    return ((const struct holder *)object)->bytes;
}

static void trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct holder *holder = object;
    (void)tag;
    if (interrupt_copying && holder->number % 500 == 250)
        stats_after_cycle();
    tracegc_visit(tracer, &holder->next);
}

TRACEGC_MODEL(model, .size = size, .trace = trace);

static struct holder *list;

static void add_holder(struct tracegc_heap *heap, size_t number)
{
    size_t bytes = number % 20 ? sizeof *list : TRACEGC_LARGE_BYTES;
    struct holder *holder = tracegc_new(heap, 0, bytes);
    unsigned char *block = malloc(BLOCK_BYTES);
    require(holder && block, "out of memory");
    *holder = (struct holder){memset(block, (int)number, BLOCK_BYTES), bytes, number, list};
    list = holder;
}

/* Any block that was wrongly reclaimed is reused and overwritten first. */
static void require_blocks_intact(void)
{
    static void *volatile reused[4 * HOLDERS];
    for (size_t index = 0; index < 4 * HOLDERS; index++)
        reused[index] = calloc(1, BLOCK_BYTES);
    for (const struct holder *holder = list; holder; holder = holder->next)
        for (size_t index = 0; index < BLOCK_BYTES; index++)
            require(holder->block[index] == (unsigned char)holder->number, "a block was reclaimed");
    for (size_t index = 0; index < 4 * HOLDERS; index++) {
        free(reused[index]);
        reused[index] = NULL;
    }
}

static void hold_and_drop(struct tracegc_heap *heap)
{
    uint64_t reclaimed_before = stats_after_cycle().reclaimed_blocks;
    for (size_t number = 0; number < HOLDERS; number++)
        add_holder(heap, number);
    interrupt_copying = true;
    for (int round = 0; round < 2; round++)
        require(tracegc_heap_collect(heap), "cannot collect");
    interrupt_copying = false;

    /* Its dead neighbours share its page, and must not keep their blocks there. */
    struct holder *pinned = list->next->next;
    require(tracegc_pin(heap, (tracegc_value)pinned) && tracegc_heap_collect(heap), "cannot pin");
    for (size_t number = 0; number < HOLDERS; number++)
        add_holder(heap, number);
    stats_after_cycle();
    require_blocks_intact();

    list = pinned;
    pinned->next = NULL;
    require(tracegc_heap_collect(heap), "cannot collect");
    require(stats_after_cycle().reclaimed_blocks - reclaimed_before >=
                2 * HOLDERS - STALE_ALLOWANCE,
            "blocks outlived their objects");
    require_blocks_intact();
}

int main(int argc, char **argv)
{
    collect_blocks = dlsym(RTLD_DEFAULT, "tracegc_collect");
    get_stats = dlsym(RTLD_DEFAULT, "tracegc_get_stats");
    require(argc == 2 && collect_blocks && get_stats, "needs a mode, and libtracegc.so");
    bool waits = !strcmp(argv[1], "wait");
    struct tracegc_heap_options options = {
        .min_bytes = 16 << 20,
        .nursery_bytes = strcmp(argv[1], "generations") ? 0 : 1 << 20,
        .mode = strcmp(argv[1], "in-place") ? TRACEGC_COPYING : TRACEGC_IN_PLACE};
    struct tracegc_heap *heap = tracegc_heap_create(&model, &options);
    require(heap && tracegc_heap_add_roots(heap, &list, 1), "cannot create a heap");
    if (waits) {
        for (size_t number = 0; number < HOLDERS; number++)
            add_holder(heap, number);
        puts("ready");
        fflush(stdout);
        getchar();
    } else {
        hold_and_drop(heap);
    }
    tracegc_heap_destroy(heap);
    return 0;
}
