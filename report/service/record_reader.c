#include "report/service/record_reader.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/support/file.h"

enum { MAGIC_BYTES = sizeof RECORD_MAGIC - 1, MOST_TRIES = 100 };

bool record_reader_recognises(int fd)
{
    char magic[MAGIC_BYTES];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, RECORD_MAGIC, sizeof magic) == 0;
}

static bool read_exactly(int fd, void *bytes, size_t count, size_t offset, struct failure *failure)
{
    ssize_t got = pread(fd, bytes, count, (off_t)offset);
    if (got < 0)
        return failure_set(failure, "%s", strerror(errno));
    return (size_t)got == count ||
           failure_set(failure, "the record is truncated: it ends before byte %zu", offset + count);
}

static bool read_header(int fd, struct record_header *header, struct failure *failure)
{
    *header = (struct record_header){0};
    memcpy(header->magic, RECORD_MAGIC, MAGIC_BYTES);
    bool is_whole = read_exactly(fd, header, sizeof *header, 0, failure);
    if (memcmp(header->magic, RECORD_MAGIC, MAGIC_BYTES) != 0)
        return failure_set(failure, "not a tracegc record");
    if (!is_whole)
        return false;
    if (header->version > RECORD_VERSION)
        return failure_set(failure,
                           "the record has version %u, which is newer than this tracegc reads "
                           "(%d): upgrade tracegc",
                           header->version, RECORD_VERSION);
    if (header->version == 0 || header->seat_count == 0 || header->seat_count > RECORD_MOST_SEATS)
        return failure_set(failure, "the record is damaged: its header is malformed");
    char last;
    return read_exactly(fd, &last, 1, record_file_bytes(header->seat_count) - 1, failure);
}

/* [read-twice] */
static bool read_seat(int fd, size_t index, struct record_seat *seat, char *copy,
                      struct failure *failure)
{
    size_t offset = offsetof(struct record_header, seats) + index * sizeof *seat;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct record_seat again;
        if (!read_exactly(fd, seat, sizeof *seat, offset, failure) ||
            !read_exactly(fd, copy, RECORD_COPY_BYTES, record_copy_offset(index, seat->sequence),
                          failure) ||
            !read_exactly(fd, &again, sizeof again, offset, failure))
            return false;
        if (memcmp(seat, &again, sizeof again) != 0)
            continue;
        if (seat->check != record_seat_check(*seat) || seat->bytes > RECORD_COPY_BYTES ||
            seat->ending > RECORD_REPLACED)
            return failure_set(failure, "the record is damaged: its header is malformed");
        return true;
    }
    return failure_set(failure, "the record changes faster than it can be read");
}

static bool read_copy(const char *copy, size_t bytes, struct snapshot *snapshot,
                      struct failure *failure)
{
    int scratch = file_create_scratch();
    file_write_all(scratch, copy, bytes);
    struct failure damage = {"it is no summary"};
    if (snapshot_read(snapshot, scratch, &damage) &&
        (snapshot->process.flags & SNAPSHOT_PROCESS_SUMMARY))
        return true;
    snapshot_free(snapshot);
    return failure_set(failure, "the record is damaged: in its current copy, %s", damage.reason);
}

bool record_reader_each(int fd, record_reader_fn *visit, void *context, uint64_t *unseated,
                        struct failure *failure)
{
    static char copy[RECORD_COPY_BYTES];
    struct record_header header;
    if (!read_header(fd, &header, failure))
        return false;
    *unseated = header.unseated;
    for (size_t i = 0; i < header.seat_count; i++) {
        struct record_seat seat;
        struct snapshot snapshot;
        if (!read_seat(fd, i, &seat, copy, failure))
            return false;
        if (seat.bytes == 0 && i == 0)
            return failure_set(failure, "the record is empty: its process could not write to it");
        if (seat.bytes == 0)
            continue;
        if (!read_copy(copy, seat.bytes, &snapshot, failure))
            return false;
        visit(context, &snapshot, (enum record_ending)seat.ending);
    }
    return true;
}
