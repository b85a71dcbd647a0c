/* What the programs that hold several allocation loops have in common. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct loop {
    const char *name;
    uint64_t (*run)(void); /* returns a checksum */
};

/* A main function: runs the loop that the one argument names. The list ends with a null name. */
int loops_main(int argc, char **argv, const struct loop *loops);

/* Replaces the block in a random one of `count` slots, `steps` times, then frees them all. */
uint64_t loops_replace_slots(size_t count, long steps, uint64_t seed);

/* Runs body(first), body(first + 1)... on `count` new threads at once, and adds up the results. */
uint64_t loops_on_threads(size_t count, uint64_t first, uint64_t (*body)(uint64_t));
