#include "scan/memory/read.h"

#include "scan/memory/alias.h"
#include "scan/memory/copy.h"
#include "scan/memory/mapped_files.h"
#include "scan/memory/pages.h"
#include "scan/memory/patched.h"
#include "scan/memory/pools.h"
#include "scan/memory/shared_file.h"

#include <string.h>
#include <sys/mman.h>

#define UNREADABLE "protected memory cannot be read"

enum { SEAM_BYTES = WORLD_CONTEXT_BYTES, ADVICE_POPULATE_READ = 22 /* Linux 5.14 */ };

struct reading {
    struct memory *memory;
    const struct mapping *mapping; /* NULL while the program runs */
    struct range wanted;
    uint8_t *buffer;
    bytes_fn *visit;
    void *argument;
    uintptr_t last_end;
    size_t kept_bytes;
    uint8_t seam[2 * SEAM_BYTES]; /* starts with the `kept_bytes` before last_end */
};

static void deliver(void *argument, uintptr_t address, const void *bytes, size_t count)
{
    struct reading *reading = argument;
    size_t kept = address == reading->last_end ? reading->kept_bytes : 0;
    size_t head = min_size(count, SEAM_BYTES);
    memcpy(reading->seam + kept, bytes, head);
    if (kept)
        reading->visit(reading->argument, address - kept, reading->seam, kept + head);
    if (!kept || count > head)
        reading->visit(reading->argument, address, bytes, count);

    const uint8_t *end =
        count > head ? (const uint8_t *)bytes + count : reading->seam + kept + head;
    reading->kept_bytes = min_size(kept + count, SEAM_BYTES);
    memmove(reading->seam, end - reading->kept_bytes, reading->kept_bytes);
    reading->last_end = address + count;
}

static long protect(struct range pages, int protection)
{
    return os_call(SYS_mprotect, pages.start, range_bytes(pages), protection);
}

/* With no /proc, a page that is resident and not merely beyond its file's end is PROT_NONE. */
static bool seems_protected(struct memory *memory, struct range page)
{
    uint8_t resident = 0;
    if (os_is_readable(page.start) || os_advise(page, ADVICE_POPULATE_READ) == -EFAULT)
        return false;
    if (os_call(SYS_mincore, page.start, range_bytes(page), &resident) != 0 ||
        (!(resident & 1) && memory->swap == SWAP_HAS_OURS))
        world_fail(memory->world, UNREADABLE);
    return resident & 1;
}

static size_t copy_part(const struct reading *reading, struct range part)
{
    const struct mapping *mapping = reading->mapping;
    if (!mapping || mapping->kind == MAPPING_ANONYMOUS)
        return copy_from(reading->buffer, part.start, range_bytes(part));
    long count = (mapping->kind == MAPPING_DEVICE ? copy_from_device : copy_from_file)(
        reading->buffer, part.start, range_bytes(part));
    if (count >= 0)
        return (size_t)count;
    if (mapping->kind != MAPPING_UNKNOWN &&
        mapped_files_may_shrink(&reading->memory->layout.mappings, mapping)) {
        world_fail(reading->memory->world, "a mapped file cannot be read");
        return 0;
    }
    return copy_from(reading->buffer, part.start, range_bytes(part));
}

/* Copies what it can of the part, whose first page has just failed. */
static size_t copy_protected(struct reading *reading, struct range part)
{
    struct memory *memory = reading->memory;
    const struct mapping *mapping = reading->mapping;
    TG_ASSERT(memory_is_frozen(memory));
    bool unknown = mapping->kind == MAPPING_UNKNOWN;
    /* Then it is a guard region, or lies beyond the end of its file, and holds nothing. */
    if (!unknown && (mapping->protection & PROT_READ))
        return 0;
    if (unknown)
        part.end = min_size(part.end, align_down(part.start, os_page_bytes()) + os_page_bytes());
    struct range pages = os_pages_around(part);
    size_t count = 0;
    lock_acquire(&memory->read_lock);
    if (!unknown || seems_protected(memory, pages)) {
        int original = unknown ? PROT_NONE : mapping->protection;
        if (protect(pages, original | PROT_READ) == 0)
            count = copy_part(reading, part);
        else
            world_fail(memory->world, UNREADABLE);
        protect(pages, original);
    }
    lock_release(&memory->read_lock);
    return count;
}

/* A protected page may be readable only because another marker has it open for a moment. */
static size_t copy_readable(struct reading *reading, struct range part)
{
    const struct mapping *mapping = reading->mapping;
    if (mapping && (mapping->kind == MAPPING_UNKNOWN || !(mapping->protection & PROT_READ))) {
        lock_acquire(&reading->memory->read_lock);
        size_t count = copy_part(reading, part);
        lock_release(&reading->memory->read_lock);
        return count;
    }
    return copy_part(reading, part);
}

static void defer(struct memory *memory, struct range range)
{
    lock_acquire(&memory->read_lock);
    if (!array_push(&memory->deferred, range))
        world_fail(memory->world, UNREADABLE);
    lock_release(&memory->read_lock);
}

static void copy_run(struct reading *reading, struct range run)
{
    while (run.start < run.end && !world_failure(reading->memory->world)) {
        struct range part = {run.start, min_size(run.end, run.start + WORLD_READ_BUFFER_BYTES)};
        size_t count = copy_readable(reading, part);
        if (!count && !reading->mapping) {
            /* With the bytes on either side, for a pointer that lies across the edge. */
            defer(reading->memory,
                  range_overlap(reading->wanted,
                                (struct range){run.start - SEAM_BYTES, run.end + SEAM_BYTES}));
            return;
        }
        if (count || (count = copy_protected(reading, part)))
            deliver(reading, part.start, reading->buffer, count);
        run.start =
            count ? run.start + count : os_pages_around((struct range){0, run.start + 1}).end;
    }
}

static void copy_wanted(void *argument, struct range run)
{
    struct reading *reading = argument;
    copy_run(reading, range_overlap(run, reading->wanted));
}

static void read_run(void *argument, struct range run, uint64_t categories)
{
    struct reading *reading = argument;
    const struct mapping *mapping = reading->mapping;
    run = range_overlap(run, reading->wanted);
    /* Another process can truncate a file, and take even the private copies of its pages. */
    if (categories & PAGES_PRESENT && mapping && mapping->kind == MAPPING_ANONYMOUS &&
        (mapping->protection & PROT_READ))
        deliver(reading, run.start, (const void *)run.start, range_bytes(run));
    else if (!mapping ||
             !patched_each(reading->memory, mapping, run, reading->buffer, copy_wanted, reading))
        copy_run(reading, run);
}

static void read_mapping(struct reading *reading, struct range part)
{
    struct memory *memory = reading->memory;
    const struct mapping *mapping = reading->mapping;
    if (mapping->kind == MAPPING_PRIVATE_FILE && (mapping->protection & PROT_READ) &&
        memory->read_shelved && memory->read_shelved(part, deliver, reading))
        return;
    /* Reading a device may change it, so only a range that the program added as a root gets here.
     */
    if (mapping->kind == MAPPING_DEVICE) {
        if (!range_holds(memory->heap, part.start))
            copy_run(reading, part);
        return;
    }
    if (pools_cover(memory, mapping)) {
        pages_each_mapped(memory, os_pages_around(part), read_run, reading);
        return;
    }
    bool residence_tells = memory->swap == SWAP_UNUSED && !memory->residence_misleads;
    if (mapping->kind == MAPPING_SHARED_MEMORY && residence_tells &&
        range_bytes(mapping->range) > ALIAS_WINDOW_BYTES &&
        alias_read(memory->world, mapping, part, reading->buffer, deliver, reading)) {
        memory->trusted_shared = true;
        return;
    }
    bool on_disk = mapping->kind == MAPPING_SHARED_FILE ||
                   (mapping->kind == MAPPING_SHARED_MEMORY && !residence_tells);
    if (!on_disk || !shared_file_read(memory, mapping, part, reading->buffer, deliver, reading))
        pages_each_touched(memory, mapping, os_pages_around(part), read_run, reading);
}

void read_range(struct memory *memory, struct range range, void *buffer, bytes_fn *visit,
                void *argument)
{
    range.start = align_down(range.start, sizeof(uintptr_t));
    struct reading reading = {
        .memory = memory,
        .wanted = range,
        .buffer = buffer,
        .visit = visit,
        .argument = argument,
    };
    if (!memory_is_frozen(memory)) {
        /* Asking which pages of a small range were touched costs more than copying them. */
        if (range_bytes(range) <= WORLD_READ_BUFFER_BYTES && range_holds(memory->heap, range.start))
            copy_run(&reading, range);
        else
            pages_each_touched(memory, NULL, os_pages_around(range), read_run, &reading);
        return;
    }
    while (range.start < range.end &&
           (reading.mapping = mappings_from(&memory->layout.mappings, range.start)) &&
           reading.mapping->range.start < range.end) {
        read_mapping(&reading, range_overlap(range, reading.mapping->range));
        range.start = reading.mapping->range.end;
    }
}
