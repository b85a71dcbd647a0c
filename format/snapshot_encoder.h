/*
 * Turns records into the bytes of format/snapshot_format.h. It allocates nothing and makes no
 * system call: whole records go to the caller's sink. After the sink fails once, nothing more is
 * sent and snapshot_encoder_finish says so. One thread uses an encoder at a time.
 *
 * The structure is about 72 KB, too much for a thread's stack.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/snapshot_format.h"

/* Takes all the bytes, or returns false. */
typedef bool snapshot_sink_fn(void *context, const void *bytes, size_t count);

struct snapshot_encoder {
    snapshot_sink_fn *sink;
    void *context;
    bool failed;
    bool record_open;
    uint32_t tag;
    uint32_t checksum;
    size_t payload_bytes;
    uint64_t block_address; /* of the latest block */
    uint32_t crc_table[8][256];
    uint8_t record[8 + SNAPSHOT_MAX_PAYLOAD_BYTES + 4];
};

struct snapshot_block {
    uint64_t address;
    uint64_t flags; /* enum snapshot_block_flag; says which of the last three fields are stored */
    uint64_t slot_bytes;
    uint64_t requested_bytes;
    uint64_t site;
    uint64_t weight_bytes;
};

struct snapshot_root {
    uint64_t kind; /* enum snapshot_root_kind, which explains the last three fields */
    uint64_t target;
    uint64_t address;
    uint64_t owner;
    uint64_t detail;
    uint64_t code_address;
};

void snapshot_encoder_start(struct snapshot_encoder *encoder, snapshot_sink_fn *sink,
                            void *context);

/* Sends the END record. Returns whether the sink took everything. */
bool snapshot_encoder_finish(struct snapshot_encoder *encoder);

/* Sends the open record and opens another. Fields that overflow a record fail the snapshot. */
void snapshot_put_record(struct snapshot_encoder *encoder, uint32_t tag);
void snapshot_put_number(struct snapshot_encoder *encoder, uint64_t number);
void snapshot_put_bytes(struct snapshot_encoder *encoder, const void *bytes, size_t count);
void snapshot_put_string(struct snapshot_encoder *encoder, const char *text);

/* Copies fields that are already encoded. */
void snapshot_put_encoded(struct snapshot_encoder *encoder, const void *bytes, size_t count);

/* These open and split their records themselves, and may be mixed with any others. Blocks come in
 * ascending order, and an edge leaves the latest block. */
void snapshot_put_block(struct snapshot_encoder *encoder, const struct snapshot_block *block);
void snapshot_put_edge(struct snapshot_encoder *encoder, uint64_t target, uint64_t offset);
void snapshot_put_root(struct snapshot_encoder *encoder, const struct snapshot_root *root);
