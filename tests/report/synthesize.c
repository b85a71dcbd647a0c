/*
 * Writes a made-up snapshot to stdout.
 *
 *   synthesize shop [NAME]       a record of every kind; NAME replaces the names of things
 *   synthesize stacks BLOCKS     lost blocks, each of another size and from another stack
 *   synthesize summary           what a process keeps in its record
 *   synthesize SHAPE BLOCKS      list, scattered-list, tree, table, lru, global-array or random
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/support/file.h"
#include "report/support/memory.h"
#include "tests/report/sketch.h"

static void put_statistics(struct sketch *sketch, const char *name)
{
    static const char *const counters[] = {"heap_bytes", "cycles", "reclaimed_bytes"};
    for (size_t i = 0; i < 3; i++) {
        sketch_record(sketch, SNAPSHOT_COUNTER, NULL, 0, counters[i]);
        snapshot_put_number(&sketch->encoder, (uint64_t[]){3 << 20, 7, 4096}[i]);
    }
    sketch_record(sketch, SNAPSHOT_SETTING, NULL, 0, "marking");
    snapshot_put_string(&sketch->encoder, "stop");
    SKETCH_RECORD(sketch, SNAPSHOT_STALLS, NULL, 1000, 2000, 5);
    SKETCH_RECORD(sketch, SNAPSHOT_STALLS, NULL, 2000, 4000, 2);
    sketch_record(sketch, SNAPSHOT_STAND_DOWN, NULL, 0, name ? name : "io_uring is in use");
    snapshot_put_number(&sketch->encoder, 3);
    snapshot_put_number(&sketch->encoder, 0);
    SKETCH_RECORD(sketch, SNAPSHOT_PRECISE_HEAP, name ? name : "scripts", 1, 5000, 65536, 9);
}

/* Orders 0 to 19 are a list, each with a note 20 further on. The rest are one of a kind. */
static void put_shop(struct sketch *sketch, const char *name)
{
    enum { ORDERS = 20, LOST = 2 * ORDERS, RING, RING_TAIL, ON_STACK, IN_MAPPING, EXCUSED };
    put_statistics(sketch, name);
    SKETCH_SITE(sketch, 1, 10, "xmalloc", name ? name : "add_order", "main");
    SKETCH_SITE(sketch, 2, 20, "xmalloc", "add_note", "add_order", "main");
    SKETCH_SITE(sketch, 3, 30, "xmalloc", name ? name : "print_receipt", "main");
    SKETCH_SITE(sketch, 4, 40, "xmalloc", "shop::pair_up(int)", "main");
    SKETCH_SITE(sketch, 5, 50, "third_party_init", "main");
    for (uint64_t order = 0; order < ORDERS; order++) {
        sketch_block(sketch, order, 48, 1);
        sketch_edge(sketch, order + ORDERS);
        if (order + 1 < ORDERS)
            sketch_edge(sketch, order + 1);
    }
    for (uint64_t order = 0; order < ORDERS; order++)
        sketch_block(sketch, order + ORDERS, 1000, 2);
    sketch_block(sketch, LOST, 100, 3);
    sketch_block(sketch, RING, 32, 4);
    sketch_edge(sketch, RING_TAIL);
    sketch_block(sketch, RING_TAIL, 32, 4);
    sketch_edge(sketch, RING);
    sketch_block(sketch, ON_STACK, 512, 0);
    sketch_block(sketch, IN_MAPPING, 256, 0);
    sketch_block(sketch, EXCUSED, 7, 5);

    sketch_name_global(sketch, 0, name ? name : "orders");
    sketch_global_root(sketch, 0, 0);
    sketch_stack_root(sketch, ON_STACK);
    snapshot_put_root(&sketch->encoder,
                      &(struct snapshot_root){SNAPSHOT_ROOT_MAPPING, sketch_address(IN_MAPPING),
                                              0x7000010, .owner = 0x7000000});
    SKETCH_RECORD(sketch, SNAPSHOT_THREAD, name ? name : "till", SKETCH_THREAD);
    SKETCH_RECORD(sketch, SNAPSHOT_MAPPING, name ? name : "/var/stock", 0x7000000, 0x7001000);
    SKETCH_RECORD(sketch, SNAPSHOT_RECLAIMED, NULL, 3, 0, 4, 400, 4, 400);
    sketch_record(sketch, SNAPSHOT_SUPPRESSIONS, NULL, 0, "leak:third_party\n");
}

static void put_stacks(struct sketch *sketch, uint64_t count)
{
    for (uint64_t site = 1; site <= count; site++) {
        char name[32];
        snprintf(name, sizeof name, "lose_%u", (unsigned)site);
        SKETCH_SITE(sketch, site, site, name, "main");
        snapshot_put_block(&sketch->encoder,
                           &(struct snapshot_block){sketch_address(site * count),
                                                    SNAPSHOT_BLOCK_SITE, site, .site = site});
    }
}

static void put_summary(struct sketch *sketch)
{
    static const char *const counters[] = {"resident_anonymous_bytes",
                                           "resident_files_bytes",
                                           "resident_shared_bytes",
                                           "resident_heap_bytes",
                                           "resident_own_bytes",
                                           "resident_stacks_bytes",
                                           "used_bytes",
                                           "live_bytes",
                                           "condemned_bytes",
                                           "uptime_ns",
                                           "allocated_bytes"};
    put_statistics(sketch, NULL);
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        sketch_record(sketch, SNAPSHOT_COUNTER, NULL, 0, counters[i]);
        snapshot_put_number(&sketch->encoder, (uint64_t)1 << (28 - i));
    }
    sketch_record(sketch, SNAPSHOT_SETTING, NULL, 0, "audit");
    snapshot_put_string(&sketch->encoder, "no evidence");
    for (uint64_t i = 0; i < 8; i++)
        SKETCH_RECORD(sketch, SNAPSHOT_MOMENT, NULL, 500 * i, i << 24, i << 23, i << 22, i, i << 26,
                      i << 25);
    SKETCH_SITE(sketch, 1, 10, "xmalloc", "add_order", "main");
    SKETCH_RECORD(sketch, SNAPSHOT_RECLAIMED, NULL, 1, 0, 4, 400, 40, 4000);
    SKETCH_RECORD(sketch, SNAPSHOT_HELD, NULL, 1, 2, 200, 20, 2000);
    sketch_record(sketch, SNAPSHOT_EVIDENCE, NULL, 0, "free");
    for (int field = 0; field < 4; field++)
        snapshot_put_number(&sketch->encoder, 1);
}

/* One cycle through all the blocks, in an order that defeats the processor's caches. */
static uint32_t *scatter(uint64_t count, uint64_t *seed)
{
    uint32_t *next = memory_zeroed(count, sizeof *next);
    for (uint32_t i = 1; i < count; i++) {
        uint64_t other = sketch_random(seed, i);
        next[i] = next[other];
        next[other] = i;
    }
    return next;
}

static bool put_shape(struct sketch *sketch, const char *shape, uint64_t count)
{
    bool list = !strcmp(shape, "list"), tree = !strcmp(shape, "tree"), lru = !strcmp(shape, "lru");
    bool table = !strcmp(shape, "table"), array = !strcmp(shape, "global-array");
    bool tangled = !strcmp(shape, "random"), scattered = !strcmp(shape, "scattered-list");
    uint64_t seed = 1;
    uint32_t *next = scattered || tangled ? scatter(count, &seed) : NULL;
    for (uint64_t block = 0; block < count; block++) {
        sketch_block(sketch, block, 32, 0);
        for (uint64_t item = 1; (table || lru) && block == 0 && item < count; item++)
            sketch_edge(sketch, item);
        if (list || lru)
            sketch_edge(sketch, block + 1);
        if (lru && block > 1)
            sketch_edge(sketch, block - 1);
        for (uint64_t child = 1; tree && child <= 2; child++)
            sketch_edge(sketch, 2 * block + child);
        if (next)
            sketch_edge(sketch, next[block]);
        if (tangled)
            sketch_edge(sketch, sketch_random(&seed, count));
    }
    free(next);
    sketch_name_global(sketch, 0, "everything");
    for (uint64_t block = 0; block < (array ? count : 1); block++)
        sketch_global_root(sketch, 0, block);
    return list || tree || lru || table || array || tangled || scattered;
}

int main(int count, char **arguments)
{
    bool shop = count > 1 && strcmp(arguments[1], "shop") == 0;
    bool stacks = count == 3 && strcmp(arguments[1], "stacks") == 0;
    bool summary = count == 2 && strcmp(arguments[1], "summary") == 0;
    struct sketch *sketch =
        summary ? sketch_start_with(1 << 20, SNAPSHOT_PROCESS_NO_GRAPH | SNAPSHOT_PROCESS_SUMMARY)
                : sketch_start(shop || stacks ? 1 : 1 << 20);
    if (summary)
        put_summary(sketch);
    else if (shop)
        put_shop(sketch, arguments[2]);
    else if (stacks)
        put_stacks(sketch, strtoull(arguments[2], NULL, 10));
    else if (count != 3 || !put_shape(sketch, arguments[1], strtoull(arguments[2], NULL, 10)))
        message_die(STATUS_USAGE, "usage: synthesize shop [NAME] | summary | SHAPE BLOCKS");
    int fd = sketch_finish(sketch);
    static char buffer[1 << 16];
    lseek(fd, 0, SEEK_SET);
    for (ssize_t got; (got = read(fd, buffer, sizeof buffer)) > 0;)
        if (!file_write_all(STDOUT_FILENO, buffer, (size_t)got))
            return STATUS_FAILED;
    return STATUS_OK;
}
