#include "inspect/residence.h"

#include "base/glibc.h"
#include "base/proc_text.h"
#include "inspect/describe.h"
#include "scan/memory/copy.h"
#include "scan/threads/glibc_threads.h"

#include <dirent.h>

enum { STEP_PAGES = 4096, STATUS_BYTES = 8 << 10 };

struct tally {
    uint64_t bytes;
    bool unknown;
};

struct residence residence_read(void)
{
    char status[STATUS_BYTES];
    struct residence residence = {true, {0}};
    if (os_read_file("/proc/thread-self/status", status, sizeof status) <= 0)
        return (struct residence){0};
    for (size_t i = 0; i < KERNEL_COUNTER_COUNT; i++) {
        if (!proc_text_field(status, kernel_counters[i].label, 10, &residence.bytes[i]))
            return (struct residence){0};
        residence.bytes[i] *= KIB;
    }
    return residence;
}

/* False if some of it is not mapped, or is not any more. */
static bool add_pages(struct tally *tally, uintptr_t start, size_t pages)
{
    uint8_t resident[STEP_PAGES];
    long result = os_call(SYS_mincore, start, pages * os_page_bytes(), resident);
    size_t count = 0;
    for (size_t i = 0; result == 0 && i < pages; i++)
        count += resident[i] & 1;
    tally->bytes += count * os_page_bytes();
    tally->unknown |= result < 0 && result != -ENOMEM;
    return result == 0;
}

static void add_range(void *tally, struct range range)
{
    size_t page = os_page_bytes();
    range = os_pages_around(range);
    for (uintptr_t at = range.start; at < range.end; at += STEP_PAGES * page)
        add_pages(tally, at, min_size(STEP_PAGES, (range.end - at) / page));
}

static void add_thread(void *tally, const struct glibc_thread *thread)
{
    add_range(tally, thread->stack);
}

/* The kernel keeps a gap below it, so it ends where nothing is mapped. */
static void add_first_stack(struct tally *tally)
{
    extern void *__libc_stack_end;
    size_t page = os_page_bytes();
    uintptr_t end = align_up((uintptr_t)__libc_stack_end, page);
    for (size_t pages = 64; pages > 0; pages /= 4)
        while (add_pages(tally, end - pages * page, pages))
            end -= pages * page;
}

static void describe_tally(struct snapshot_encoder *encoder, const char *name, struct tally tally)
{
    if (!tally.unknown)
        describe_counter(encoder, name, tally.bytes);
}

/* That of the first thread, since a task has a table of its own. */
static void describe_descriptors(struct snapshot_encoder *encoder)
{
    _Alignas(struct dirent64) char entries[4 * KIB];
    long directory = os_open("/proc/self/fd"), bytes;
    if (directory < 0)
        return;
    uint64_t count = 0;
    while ((bytes = os_call(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < bytes;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            count += entry->d_name[0] != '.';
            at += entry->d_reclen;
        }
    }
    os_close((int)directory);
    /* The list is empty once the first thread has ended. */
    if (bytes == 0 && count > 0)
        describe_counter(encoder, "descriptors", count - !task_has_own_descriptors());
}

void residence_describe(struct snapshot_encoder *encoder, const struct subject *subject,
                        const struct residence *residence)
{
    for (size_t i = 0; residence->known && i < KERNEL_COUNTER_COUNT; i++)
        describe_counter(encoder, kernel_counters[i].name, residence->bytes[i]);

    struct tally heap = {0}, own = {0}, stacks = {0};
    heap_each_mapped(subject->collector->heap, add_range, &heap);
    struct range ranges[OWN_MAX_RANGES];
    for (size_t i = own_ranges(ranges); i-- > 0;)
        add_range(&own, ranges[i]);
    add_first_stack(&stacks);
    /* A thread that ends may take its descriptor away while it is being read. */
    stacks.unknown |= !glibc_is_single_threaded() &&
                      !(copy_is_atomic() && glibc_threads_each(add_thread, &stacks));
    describe_tally(encoder, "resident_heap_bytes", heap);
    describe_tally(encoder, "resident_own_bytes", own);
    describe_tally(encoder, "resident_stacks_bytes", stacks);
    describe_descriptors(encoder);
}
