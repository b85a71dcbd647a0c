/* What a runtime pays for a big heap, for pins and for large objects. Prints lines of NAME VALUE.
 *
 *   costs big|tangle|pins|large MODE */
#include <sys/resource.h>

#include "bench/clock.h"
#include "bench/precise/cells.h"
#include "bench/precise/modes.h"

enum { MIB = 1 << 20, NURSERY_BYTES = 2 * MIB, MAX_PAUSES = 1 << 16 };
enum {
    DEPTH = 10,
    TREE_BYTES = (2 << DEPTH) * sizeof(struct cell),
    TREES = 1024 * MIB / TREE_BYTES
};

static struct tracegc_heap *heap;
static struct cell *trees[TREES];
static double pauses_ms[MAX_PAUSES];
static size_t pause_count;

static struct tracegc_heap_stats stats(void)
{
    struct tracegc_heap_stats now;
    tracegc_heap_get_stats(heap, &now);
    return now;
}

static struct cell *build(int depth)
{
    if (!depth)
        return cells_new(heap, 0, NULL, NULL);
    struct cell *left = build(depth - 1), *right = NULL;
    TRACEGC_ROOTS(heap, &left, &right);
    right = build(depth - 1);
    struct cell *cell = cells_new(heap, 0, NULL, NULL);
    cell->left = left;
    cell->right = right;
    return cell;
}

/* A tree is too small to meet two pauses, unless one follows the other at once. */
static struct cell *build_and_note_pause(void)
{
    uint64_t before_ns = stats().total_pause_ns;
    struct cell *tree = build(DEPTH);
    uint64_t pause_ns = stats().total_pause_ns - before_ns;
    if (pause_ns && pause_count < MAX_PAUSES)
        pauses_ms[pause_count++] = (double)pause_ns / 1e6;
    return tree;
}

static int by_value(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

static void print_full_collection(void)
{
    double times_ms[3];
    for (size_t round = 0; round < 3; round++) {
        double start_ms = clock_ms();
        cells_require(tracegc_heap_collect(heap), "cannot collect");
        times_ms[round] = clock_ms() - start_ms;
    }
    printf("first_ms %f\n", times_ms[0]);
    qsort(times_ms, 3, sizeof *times_ms, by_value);
    printf("full_ms %f\n", times_ms[1]);
}

/* Builds 1 GiB of trees, and then 4 GiB more, of which one in four replaces a tree at random. */
static void run_big(void)
{
    unsigned seed = 1;
    for (size_t index = 0; index < TREES; index++)
        trees[index] = build_and_note_pause();
    for (size_t round = 0; round < 4 * TREES; round++) {
        struct cell *tree = build_and_note_pause();
        if (round % 4 == 0)
            trees[(unsigned)rand_r(&seed) % TREES] = tree;
    }
    qsort(pauses_ms, pause_count, sizeof *pauses_ms, by_value);
    printf("p99_ms %f\n", pauses_ms[pause_count * 99 / 100]);
    printf("max_ms %f\npauses %zu\n", pauses_ms[pause_count - 1], pause_count);
    printf("full_collections %ju\n", (uintmax_t)stats().full_collections);
    print_full_collection();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("rss_mib %f\n", (double)usage.ru_maxrss / 1024);
}

/* In the first of the trees. */
static void build_list(size_t count)
{
    for (size_t index = 0; index < count; index++) {
        struct cell *cell = cells_new(heap, index, NULL, NULL);
        cell->left = trees[0];
        trees[0] = cell;
    }
}

/* 256 MiB of cells that each refer to two at random, so that every step misses the caches. */
static void run_tangle(void)
{
    enum { COUNT = 256 * MIB / sizeof(struct cell) };
    struct cell **cells = calloc(COUNT, sizeof(void *));
    cells_require(cells, "out of memory");
    unsigned seed = 1;
    build_list(COUNT);
    cells[0] = trees[0];
    for (size_t index = 1; index < COUNT; index++)
        cells[index] = cells[index - 1]->left;
    for (size_t index = 0; index < COUNT; index++) {
        tracegc_write(heap, &cells[index]->left, (tracegc_value)cells[rand_r(&seed) % COUNT]);
        tracegc_write(heap, &cells[index]->right, (tracegc_value)cells[rand_r(&seed) % COUNT]);
    }
    memcpy(trees, cells, 16 * sizeof(void *));
    free(cells);
    print_full_collection();
}

static long count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    cells_require(maps, "cannot read /proc/self/maps");
    long count = 0;
    for (int byte; (byte = getc(maps)) != EOF;)
        count += byte == '\n';
    fclose(maps);
    return count;
}

static void pin(const struct cell *cell)
{
    cells_require(tracegc_pin(heap, (tracegc_value)cell), "cannot pin");
}

/* A million objects, pinned one at a time and then all at once, through a collection. */
static void run_pins(void)
{
    enum { COUNT = 1000000 };
    build_list(COUNT);
    /* The heap first maps what it would without pins: its workers' stacks, and room to grow. */
    trees[1] = build(DEPTH + 6);
    for (int round = 0; round < 2; round++)
        cells_require(tracegc_heap_collect(heap), "cannot collect");
    long mappings = count_mappings();
    double start_ms = clock_ms();
    for (const struct cell *cell = trees[0]; cell; cell = cell->left) {
        pin(cell);
        tracegc_unpin(heap, (tracegc_value)cell);
    }
    printf("brief_ns %f\n", (clock_ms() - start_ms) * 1e6 / (2 * COUNT));

    start_ms = clock_ms();
    for (const struct cell *cell = trees[0]; cell; cell = cell->left)
        pin(cell);
    double pinning_ms = clock_ms() - start_ms;
    cells_require(tracegc_heap_collect(heap), "cannot collect");
    start_ms = clock_ms();
    for (const struct cell *cell = trees[0]; cell; cell = cell->left)
        tracegc_unpin(heap, (tracegc_value)cell);
    printf("held_ns %f\n", (pinning_ms + clock_ms() - start_ms) * 1e6 / (2 * COUNT));
    cells_require(tracegc_heap_collect(heap), "cannot collect");
    printf("mappings %ld\n", count_mappings() - mappings);
}

static double churn_ms(size_t bytes)
{
    double start_ms = clock_ms();
    for (size_t done = 0; done < 1024 * MIB; done += bytes) {
        struct cell *cell = tracegc_new(heap, 0, bytes);
        cells_require(cell, "out of memory");
        cell->bytes = bytes;
        memset(cell + 1, 1, bytes - sizeof *cell);
    }
    return clock_ms() - start_ms;
}

/* 1 GiB of buffers that die at once, beside 64 MiB that lasts. */
static void run_large(void)
{
    for (size_t index = 0; index < TREES / 16; index++)
        trees[index] = build(DEPTH);
    printf("small_ms %f\n", churn_ms(TRACEGC_LARGE_BYTES / 2));
    uint64_t before = stats().full_collections;
    printf("large_ms %f\n", churn_ms(TRACEGC_LARGE_BYTES * 2));
    printf("full_collections %ju\n", (uintmax_t)(stats().full_collections - before));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {
        {"big", run_big}, {"tangle", run_tangle}, {"pins", run_pins}, {"large", run_large}};
    const struct tracegc_heap_options options = {.nursery_bytes = NURSERY_BYTES};
    heap = argc == 3 ? modes_open(&cell_model, argv[2], options, 0) : NULL;
    for (size_t index = 0; heap && index < sizeof parts / sizeof *parts; index++) {
        if (!strcmp(argv[1], parts[index].name)) {
            cells_require(tracegc_heap_add_roots(heap, trees, TREES), "out of memory");
            parts[index].run();
            return 0;
        }
    }
    fputs("usage: costs big|tangle|pins|large " MODES_USAGE "\n", stderr);
    return 2;
}
