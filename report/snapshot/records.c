#include "report/snapshot/records.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "format/snapshot_format.h"
#include "report/support/memory.h"
#include "report/support/text.h"

enum { HEADER_BYTES = 8, CHECKSUM_BYTES = 4, READ_AHEAD_BYTES = 4 * SNAPSHOT_MAX_PAYLOAD_BYTES };

struct reader {
    int fd;
    struct failure *failure;
    uLong checksum;
    off_t position; /* of buffer[start] in the file */
    size_t start;
    size_t end;
    uint8_t buffer[READ_AHEAD_BYTES];
};

static uint32_t load_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

/* The next bytes of the file, or null with the failure set. */
static const uint8_t *peek(struct reader *reader, size_t count)
{
    while (reader->end - reader->start < count) {
        reader->end -= reader->start;
        memmove(reader->buffer, reader->buffer + reader->start, reader->end);
        reader->start = 0;
        off_t position = reader->position + (off_t)reader->end;
        ssize_t got = pread(reader->fd, reader->buffer + reader->end,
                            sizeof reader->buffer - reader->end, position);
        if (got < 0)
            failure_set(reader->failure, "%s", strerror(errno));
        else if (got == 0)
            failure_set(reader->failure, "the snapshot is truncated: it ends early, at byte %lld",
                        (long long)position);
        if (got <= 0)
            return NULL;
        reader->end += (size_t)got;
    }
    return reader->buffer + reader->start;
}

static void advance(struct reader *reader, size_t count)
{
    reader->start += count;
    reader->position += (off_t)count;
}

static bool damaged(struct reader *reader, const char *fault)
{
    return failure_set(reader->failure, "the snapshot is damaged: %s at byte %lld", fault,
                       (long long)reader->position);
}

static bool read_file_header(struct reader *reader)
{
    const uint8_t *header = peek(reader, SNAPSHOT_MAGIC_BYTES + 4);
    size_t seen = reader->end < SNAPSHOT_MAGIC_BYTES ? reader->end : SNAPSHOT_MAGIC_BYTES;
    if (memcmp(reader->buffer, SNAPSHOT_MAGIC, seen) != 0)
        return failure_set(reader->failure, "not a tracegc snapshot");
    if (!header)
        return false;
    uint32_t version = load_u32(header + SNAPSHOT_MAGIC_BYTES);
    if (version > SNAPSHOT_VERSION)
        return failure_set(reader->failure,
                           "the snapshot has version %u, which is newer than this tracegc reads "
                           "(%d): upgrade tracegc",
                           version, SNAPSHOT_VERSION);
    if (version == 0)
        return damaged(reader, "version 0");
    reader->checksum = crc32(0, header, SNAPSHOT_MAGIC_BYTES + 4);
    advance(reader, SNAPSHOT_MAGIC_BYTES + 4);
    return true;
}

static bool read_records(struct reader *reader, record_fn *visit, void *context)
{
    for (bool first = true;; first = false) {
        const uint8_t *bytes = peek(reader, HEADER_BYTES);
        if (!bytes)
            return false;
        size_t length = HEADER_BYTES + (size_t)load_u32(bytes + 4);
        if (length > HEADER_BYTES + SNAPSHOT_MAX_PAYLOAD_BYTES)
            return damaged(reader, "an oversized record");
        bytes = peek(reader, length + CHECKSUM_BYTES);
        if (!bytes)
            return false;
        reader->checksum = crc32(reader->checksum, bytes, (uInt)length);
        if (reader->checksum != load_u32(bytes + length))
            return damaged(reader, "a wrong checksum for the record");

        struct record record = {load_u32(bytes), bytes + HEADER_BYTES, bytes + length, false};
        if (first != (record.tag == SNAPSHOT_PROCESS))
            return damaged(reader, "a record out of order");
        if (record.tag != SNAPSHOT_END)
            visit(context, &record);
        if (record.bad)
            return damaged(reader, "a malformed record");
        advance(reader, length + CHECKSUM_BYTES);
        if (record.tag == SNAPSHOT_END)
            return !peek(reader, 1) || damaged(reader, "data after the end");
    }
}

bool records_each(int fd, record_fn *visit, void *context, struct failure *failure)
{
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->fd = fd;
    reader->failure = failure;
    bool ok = read_file_header(reader) && read_records(reader, visit, context);
    free(reader);
    return ok;
}

const char *record_bytes(struct record *record, size_t *count)
{
    *count = record_number(record);
    if (*count > (size_t)(record->end - record->next)) {
        record->bad = true;
        *count = 0;
    }
    record->next += *count;
    return (const char *)record->next - *count;
}

const char *record_text(struct record *record)
{
    size_t count;
    const char *bytes = record_bytes(record, &count);
    return text_from_bytes(bytes, count);
}
