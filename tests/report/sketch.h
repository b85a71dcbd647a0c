/* Builds snapshots by hand. Blocks are known by number, and block n has a slot to itself. */
#pragma once

#include "format/snapshot_encoder.h"

enum { SKETCH_SLOT_BYTES = 1024, SKETCH_THREAD = 42 };

struct sketch {
    int fd;
    struct snapshot_encoder encoder;
};

/* An exact snapshot if `sample_bytes` is 1. */
struct sketch *sketch_start(uint64_t sample_bytes);
struct sketch *sketch_start_with(uint64_t sample_bytes, uint64_t flags);

/* Returns the file, and frees the sketch. */
int sketch_finish(struct sketch *sketch);

uint64_t sketch_address(uint64_t block);

/* In ascending order, each followed by its edges. Site 0 is none. */
void sketch_block(struct sketch *sketch, uint64_t block, uint64_t bytes, uint64_t site);
void sketch_edge(struct sketch *sketch, uint64_t target);

/* Global variables are known by number too, and need no name. */
void sketch_name_global(struct sketch *sketch, uint64_t global, const char *name);
void sketch_global_root(struct sketch *sketch, uint64_t global, uint64_t target);
void sketch_stack_root(struct sketch *sketch, uint64_t target);

/* A site with the functions of a null-terminated list, innermost first, each at that line. */
void sketch_site(struct sketch *sketch, uint64_t site, uint64_t line, const char *const *functions);

#define SKETCH_SITE(sketch, site, line, ...) \
    sketch_site(sketch, site, line, (const char *[]){__VA_ARGS__, NULL})

/* Any record: these numbers, and then the text if it is not null. */
void sketch_record(struct sketch *sketch, uint32_t tag, const uint64_t *numbers, size_t count,
                   const char *text);

#define SKETCH_RECORD(sketch, tag, text, ...) \
    sketch_record(sketch, tag, (uint64_t[]){__VA_ARGS__}, \
                  sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), text)

/* A small seeded generator. */
uint64_t sketch_random(uint64_t *state, uint64_t bound);
