#include "scan/memory/patched.h"

#include "scan/memory/copy.h"
#include "scan/memory/reopen.h"

#include <string.h>
#include <sys/mman.h>

enum { HALF_BYTES = WORLD_READ_BUFFER_BYTES / 2, UNIT_BYTES = HALF_BYTES / 64 };

/* One bit for each unit of the part. What cannot be compared counts as patched. */
static uint64_t compare(long fd, const struct mapping *mapping, struct range part, uint8_t *buffer)
{
    long copied = copy_from_file(buffer, part.start, range_bytes(part));
    long read = os_call(SYS_pread64, fd, buffer + HALF_BYTES, range_bytes(part),
                        part.start - mapping->range.start + mapping->offset);
    uint64_t patched = 0;
    for (long at = 0; at < (long)range_bytes(part); at += UNIT_BYTES)
        if (at + UNIT_BYTES > copied || at + UNIT_BYTES > read ||
            memcmp(buffer + at, buffer + HALF_BYTES + at, UNIT_BYTES) != 0)
            patched |= (uint64_t)1 << at / UNIT_BYTES;
    return patched;
}

bool patched_each(const struct memory *memory, const struct mapping *mapping, struct range range,
                  uint8_t *buffer, range_fn *visit, void *argument)
{
    if (!memory->residence_misleads || mapping->kind != MAPPING_PRIVATE_FILE ||
        mapping->protection != (PROT_READ | PROT_EXEC))
        return false;
    long fd = reopen_file(memory->stopped_tid, mapping);
    if (fd < 0)
        return false;
    range = os_pages_around(range);
    for (uintptr_t at = range.start; at < range.end; at += HALF_BYTES) {
        struct range part = {at, min_size(at + HALF_BYTES, range.end)};
        for (uint64_t units = compare(fd, mapping, part, buffer); units; units &= units - 1) {
            uintptr_t start = at + (size_t)__builtin_ctzll(units) * UNIT_BYTES;
            struct range wider = {start - sizeof start, start + UNIT_BYTES + sizeof start};
            visit(argument, range_overlap(mapping->range, wider));
        }
    }
    os_close((int)fd);
    return true;
}
