/* A private heap and collector, in a world whose roots are an array. Results are exact, and a test
 * can play the program between two steps of a cycle, with no threads. */
#pragma once

#include "collector/cycle.h"
#include "collector/heap/block.h"

enum { FAKE_ROOTS = 64, FAKE_MOST_WRITES = 4096 };

struct fake {
    struct world world;
    struct heap heap;
    struct collector collector;
    struct cache *cache;
    void *roots[FAKE_ROOTS];

    reason refusal; /* what stop() answers */
    bool no_tracking, no_cloning;
    /* Writes go unreported, and the clone sees the program's memory as it changes. */
    bool barrier_off;

    /* Runs once, as the program, just before the marker reads this address. */
    const void *interlude_at;
    void (*interlude)(void);

    uintptr_t writes[FAKE_MOST_WRITES];
    size_t write_count;
};

extern struct fake fake;

/* A Check fixture. */
void fake_setup(void);

/* Zeroed. */
void *fake_allocate(size_t bytes);
void fake_free(void *block);
bool fake_is_block(const void *block);

/* A store that the barrier sees. */
void fake_store(void *place, const void *pointer);

/* Checks the heap afterwards. */
struct cycle_result fake_collect(enum marking marking, unsigned threads);
void fake_verify_heap(void);

uint64_t fake_random(uint64_t *state);
