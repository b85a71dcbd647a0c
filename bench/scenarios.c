/* Situations that tight loops miss, and that allocators tuned on them get wrong: scenarios NAME. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "bench/loops.h"
#include "bench/random.h"

#define MB ((size_t)1 << 20)

/* Blocks outlive their thread: each generation of threads works on what the last one left. */
enum { HEIRS = 4, ESTATE = 20000 };
static char *estates[HEIRS][ESTATE];

static uint64_t heir(uint64_t seed)
{
    char **estate = estates[seed % HEIRS];
    uint64_t sum = 0;
    for (int i = 0; i < ESTATE; i++) {
        size_t k = random_next(&seed) % ESTATE;
        if (estate[k])
            sum += (unsigned char)*estate[k];
        free(estate[k]);
        *(estate[k] = malloc(random_size(&seed))) = (char)i;
    }
    return sum;
}

static uint64_t outlive(void)
{
    uint64_t sum = 0;
    for (uint64_t generation = 1; generation <= 40; generation++)
        sum += loops_on_threads(HEIRS, generation * HEIRS, heir);
    return sum;
}

/* Far more threads than cores, and one block in eight is freed by whichever thread finds it. */
enum { MAILBOXES = 4096, KEPT = 512 };
static _Atomic(char *) mailboxes[MAILBOXES];

static uint64_t crowd_member(uint64_t seed)
{
    char *kept[KEPT] = {0};
    uint64_t sum = 0;
    for (int i = 0; i < 150000; i++) {
        size_t k = random_next(&seed) % KEPT, size = random_size(&seed);
        char *old = kept[k];
        if (i % 8 == 0)
            old = atomic_exchange_explicit(&mailboxes[seed % MAILBOXES], old, memory_order_acq_rel);
        free(old);
        *(kept[k] = malloc(size)) = (char)i;
        sum += size;
    }
    for (int k = 0; k < KEPT; k++)
        free(kept[k]);
    return sum;
}

static uint64_t crowd(void)
{
    return loops_on_threads(64, 1, crowd_member);
}

/* False sharing: threads free blocks in one cache line, and write to whatever they get next. */
static void *neighbours[2];

static uint64_t scribbler(uint64_t index)
{
    uint64_t sum = 0;
    free(neighbours[index]);
    for (int i = 0; i < 2000; i++) {
        atomic_uint_fast64_t *counter = malloc(sizeof *counter);
        atomic_init(counter, 0);
        for (int n = 0; n < 10000; n++)
            sum += atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
        free(counter);
    }
    return sum;
}

static uint64_t sharing(void)
{
    neighbours[1] = malloc(sizeof(atomic_uint_fast64_t));
    for (int tries = 0; tries < 8 && (uintptr_t)neighbours[0] / 64 != (uintptr_t)neighbours[1] / 64;
         tries++) {
        neighbours[0] = neighbours[1];
        neighbours[1] = malloc(sizeof(atomic_uint_fast64_t));
    }
    return loops_on_threads(2, 0, scribbler);
}

struct link {
    struct link *next;
};

static struct link *push(struct link *head, size_t size)
{
    struct link *link = memset(malloc(size), 1, size);
    link->next = head;
    return link;
}

static uint64_t free_all(struct link *head)
{
    uint64_t count = 0;
    for (struct link *next; head; head = next, count++) {
        next = head->next;
        free(head);
    }
    return count;
}

/* Each phase fills 32 MB in one size and frees it, so memory has to move between size classes. */
static uint64_t phases(void)
{
    uint64_t sum = 0;
    for (size_t size = 24; size < 100000; size += size / 3) {
        struct link *head = NULL;
        for (size_t filled = 0; filled < 32 * MB; filled += size)
            head = push(head, size);
        sum += free_all(head);
    }
    return sum;
}

/* Buffers of 5 to 25 MB, written once to a page. Some are zeroed and some are resized. */
static uint64_t buffers(void)
{
    char *slot[8] = {0};
    uint64_t seed = 5, sum = 0;
    for (int i = 0; i < 120; i++) {
        size_t k = random_next(&seed) % 8, size = 5 * MB + random_next(&seed) % (20 * MB);
        if (slot[k])
            sum += (unsigned char)slot[k][MB];
        if (i % 4 == 0) {
            slot[k] = realloc(slot[k], size);
        } else {
            free(slot[k]);
            slot[k] = i % 4 == 1 ? calloc(1, size) : malloc(size);
        }
        for (size_t at = 0; at < size; at += 4096)
            slot[k][at] = (char)i;
    }
    return sum;
}

/* A long run whose sizes drift. One block in 32 outlives 16 rounds and pins the memory near it. */
static uint64_t fragment(void)
{
    struct link *survivors[16] = {0};
    uint64_t seed = 6, sum = 0;
    for (size_t round = 0; round < 64; round++) {
        struct link *brief = NULL, **lasting = &survivors[round % 16];
        sum += free_all(*lasting);
        *lasting = NULL;
        for (size_t filled = 0, least = 48 + round * 24; filled < 16 * MB;) {
            size_t size = least + random_next(&seed) % least;
            struct link **list = random_next(&seed) % 32 ? &brief : lasting;
            *list = push(*list, size);
            filled += size;
        }
        sum += free_all(brief);
    }
    return sum;
}

/* Requests that each allocate a few hundred to a few thousand blocks of one size, and free them. */
static uint64_t bursts(void)
{
    uint64_t seed = 7, sum = 0;
    for (int request = 0; request < 20000; request++) {
        size_t size = 24 + random_next(&seed) % 4 * 40, count = 200 + random_next(&seed) % 2800;
        struct link *head = NULL;
        while (count--) {
            struct link *link = malloc(size);
            link->next = head;
            head = link;
        }
        sum += free_all(head);
    }
    return sum;
}

/* Large arrays grow in turn, by small steps, as the columns of a table do. */
static uint64_t columns(void)
{
    enum { COLUMNS = 32, STEP = 64 << 10, FULL = 24 << 20 };
    char *column[COLUMNS] = {0};
    uint64_t sum = 0;
    for (size_t size = STEP; size <= FULL; size += STEP) {
        for (int i = 0; i < COLUMNS; i++) {
            column[i] = realloc(column[i], size);
            memset(column[i] + size - STEP, i, STEP);
        }
    }
    for (int i = 0; i < COLUMNS; i++) {
        sum += (unsigned char)column[i][FULL / 2];
        free(column[i]);
    }
    return sum;
}

int main(int argc, char **argv)
{
    static const struct loop loops[] = {
        {"outlive", outlive}, {"crowd", crowd},     {"sharing", sharing},
        {"phases", phases},   {"buffers", buffers}, {"fragment", fragment},
        {"bursts", bursts},   {"columns", columns}, {NULL, NULL},
    };
    return loops_main(argc, argv, loops);
}
