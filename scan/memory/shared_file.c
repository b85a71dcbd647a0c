#include "scan/memory/shared_file.h"

#include "scan/memory/pages.h"
#include "scan/memory/reopen.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool shared_file_was_writable(const struct mapping *mapping)
{
    if (mapping->protection & PROT_WRITE)
        return true;
    /* It is refused where the file was opened for reading only. */
    uintptr_t start = mapping->range.start;
    long result = os_call(SYS_mprotect, start, os_page_bytes(), PROT_READ | PROT_WRITE);
    if (result == 0)
        os_call(SYS_mprotect, start, os_page_bytes(), mapping->protection);
    return result != -EACCES;
}

/* The kernel neither reads nor copies memory from memfd_secret(), but it never swaps it either. */
static void load_secrets(struct memory *memory, struct range part, bytes_fn *visit, void *argument)
{
    size_t page = os_page_bytes();
    for (uintptr_t at = align_down(part.start, page); at < part.end; at += page) {
        uint8_t resident = 1;
        os_call(SYS_mincore, at, page, &resident);
        struct range piece = range_overlap(part, (struct range){at, at + page});
        if ((resident & 1) && os_is_readable(at))
            visit(argument, piece.start, (const void *)piece.start, range_bytes(piece));
        else if (resident & 1)
            world_fail(memory->world, "protected memory cannot be read");
    }
}

bool shared_file_read(struct memory *memory, const struct mapping *mapping, struct range part,
                      void *buffer, bytes_fn *visit, void *argument)
{
    if (strcmp(mapping->name, "/secretmem (deleted)") == 0) {
        load_secrets(memory, part, visit, argument);
        return true;
    }
    long fd = reopen_file(memory->stopped_tid, mapping), count = 1;
    if (fd < 0)
        return false;
    uintptr_t origin = mapping->range.start - mapping->offset;
    for (uintptr_t at = part.start; at < part.end && count > 0; at += (size_t)count) {
        long data = os_call(SYS_lseek, fd, at - origin, SEEK_DATA);
        if (data == -ENXIO || (data >= 0 && (at = origin + (uintptr_t)data) >= part.end))
            break;
        size_t wanted = min_size(part.end - at, WORLD_READ_BUFFER_BYTES);
        if (!pages_may_read_blind(memory, wanted))
            break;
        if ((count = os_call(SYS_pread64, fd, buffer, wanted, at - origin)) > 0)
            visit(argument, at, buffer, (size_t)count);
    }
    if (count < 0)
        world_fail(memory->world, "a mapped file cannot be read");
    os_close((int)fd);
    return true;
}
