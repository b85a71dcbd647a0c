/*
 * The file that a process keeps under record=DIR. docs/formats.md is its manual.
 *
 *   file = header, padded to RECORD_HEADER_BYTES, then two copies for each seat
 *
 * A copy is a snapshot (format/snapshot_format.h) with SNAPSHOT_PROCESS_SUMMARY, in a room of
 * RECORD_COPY_BYTES. Numbers are little-endian. The process that made the file has the first seat.
 * The others are for descendants that may no longer create files in DIR.
 *
 * [always-whole]  A process writes the copy that is not current, and then its seat in one piece. So
 *                 whenever it is killed, the seat names a whole snapshot.
 * [read-twice]    A reader takes the seat, the copy, and the seat again, and starts over if the two
 *                 differ.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RECORD_MAGIC "TGCRECD\n"
#define RECORD_SUFFIX ".record"

enum {
    RECORD_VERSION = 1,
    RECORD_HEADER_BYTES = 1 << 10,
    RECORD_COPY_BYTES = 30 << 10,
    RECORD_MOST_SEATS = 16,
};

enum record_ending { RECORD_NOT_ENDED, RECORD_EXITED, RECORD_REPLACED };

/* All zero is vacant. */
struct record_seat {
    uint32_t sequence; /* its lowest bit says which copy is current */
    uint32_t bytes;
    uint32_t ending; /* enum record_ending */
    uint32_t check;
};

struct record_header {
    char magic[8];
    uint32_t version;
    uint32_t seat_count;
    uint64_t unseated; /* descendants that found no seat, and so have no record */
    struct record_seat seats[RECORD_MOST_SEATS];
};

static inline uint32_t record_seat_check(struct record_seat seat)
{
    return ((seat.sequence * 0x9e3779b1 + seat.bytes) * 0x9e3779b1 + seat.ending) * 0x9e3779b1;
}

static inline size_t record_copy_offset(size_t seat, uint32_t sequence)
{
    return RECORD_HEADER_BYTES + (2 * seat + sequence % 2) * (size_t)RECORD_COPY_BYTES;
}

static inline size_t record_file_bytes(size_t seat_count)
{
    return record_copy_offset(seat_count, 0);
}
