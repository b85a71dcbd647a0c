#include "tests/report/sketch.h"

#include <stdlib.h>

#include "report/support/file.h"
#include "report/support/memory.h"

enum { MODULE = 1, CODE_START = 0x10000, DATA_START = 0x800000, MODULE_END = 0x1000000 };
enum { GLOBAL_BYTES = 64 };

static bool write_to_file(void *context, const void *bytes, size_t count)
{
    return file_write_all(((struct sketch *)context)->fd, bytes, count);
}

void sketch_record(struct sketch *sketch, uint32_t tag, const uint64_t *numbers, size_t count,
                   const char *text)
{
    snapshot_put_record(&sketch->encoder, tag);
    for (size_t i = 0; i < count; i++)
        snapshot_put_number(&sketch->encoder, numbers[i]);
    if (text)
        snapshot_put_string(&sketch->encoder, text);
}

struct sketch *sketch_start_with(uint64_t sample_bytes, uint64_t flags)
{
    struct sketch *sketch = memory_zeroed(1, sizeof *sketch);
    sketch->fd = file_create_scratch();
    snapshot_encoder_start(&sketch->encoder, write_to_file, sketch);
    SKETCH_RECORD(sketch, SNAPSHOT_PROCESS, "/nowhere/shop", SKETCH_THREAD, 1, 1000000000, flags,
                  sample_bytes);
    snapshot_put_string(&sketch->encoder, "shop --open");
    SKETCH_RECORD(sketch, SNAPSHOT_MODULE, "\x12\x34\x56\x78", MODULE, SNAPSHOT_MODULE_EXECUTABLE,
                  CODE_START, MODULE_END, CODE_START);
    snapshot_put_string(&sketch->encoder, "/nowhere/shop");
    return sketch;
}

struct sketch *sketch_start(uint64_t sample_bytes)
{
    return sketch_start_with(sample_bytes, sample_bytes == 1 ? SNAPSHOT_PROCESS_EXACT : 0);
}

int sketch_finish(struct sketch *sketch)
{
    if (!snapshot_encoder_finish(&sketch->encoder))
        abort();
    int fd = sketch->fd;
    free(sketch);
    return fd;
}

uint64_t sketch_address(uint64_t block)
{
    return 0x200000000000 + block * SKETCH_SLOT_BYTES;
}

void sketch_block(struct sketch *sketch, uint64_t block, uint64_t bytes, uint64_t site)
{
    snapshot_put_block(&sketch->encoder,
                       &(struct snapshot_block){.address = sketch_address(block),
                                                .flags = site ? SNAPSHOT_BLOCK_SITE : 0,
                                                .slot_bytes = bytes,
                                                .site = site});
}

void sketch_edge(struct sketch *sketch, uint64_t target)
{
    snapshot_put_edge(&sketch->encoder, sketch_address(target), 8);
}

void sketch_name_global(struct sketch *sketch, uint64_t global, const char *name)
{
    SKETCH_RECORD(sketch, SNAPSHOT_DATA_SYMBOL, name, DATA_START + global * GLOBAL_BYTES,
                  GLOBAL_BYTES);
}

void sketch_global_root(struct sketch *sketch, uint64_t global, uint64_t target)
{
    snapshot_put_root(&sketch->encoder,
                      &(struct snapshot_root){SNAPSHOT_ROOT_GLOBAL, sketch_address(target),
                                              .address = DATA_START + global * GLOBAL_BYTES + 16});
}

void sketch_stack_root(struct sketch *sketch, uint64_t target)
{
    snapshot_put_root(&sketch->encoder,
                      &(struct snapshot_root){SNAPSHOT_ROOT_STACK, sketch_address(target),
                                              .owner = SKETCH_THREAD});
}

void sketch_site(struct sketch *sketch, uint64_t site, uint64_t line, const char *const *functions)
{
    uint64_t first_call = CODE_START + site * SNAPSHOT_MAX_FRAMES;
    size_t count = 0;
    for (; functions[count]; count++) {
        SKETCH_RECORD(sketch, SNAPSHOT_CODE_SYMBOL, functions[count], MODULE, first_call + count,
                      1);
        snapshot_put_string(&sketch->encoder, "/src/shop.c");
        snapshot_put_number(&sketch->encoder, line);
    }
    SKETCH_RECORD(sketch, SNAPSHOT_SITE, NULL, site, count);
    for (size_t i = 0; i < count; i++) {
        snapshot_put_number(&sketch->encoder, MODULE);
        snapshot_put_number(&sketch->encoder, first_call + i + 1);
    }
}

uint64_t sketch_random(uint64_t *state, uint64_t bound)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 33) % bound;
}
