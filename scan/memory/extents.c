#include "scan/memory/extents.h"

#include "base/proc_text.h"
#include "scan/memory/pagemap.h"

#include <string.h>
#include <sys/mman.h>

enum { TEXT_BYTES = 16 * KIB, USUAL_MOST_MAPPINGS = 65530, BATCH_PAGES = 2048 };

const char extents_kernel_writes[] =
    "the program may use io_uring, kernel AIO or a device, which write even in a stop";
static const char no_proc[] = "/proc does not show the mappings";

/* A flag that is not listed may be one that a mapped file would lack, or that forbids the disk. */
static bool are_plain(const char *flags)
{
    static const char harmless[] = " rd wr mr mw me ac nr sd sr rr hg nh mg";
    for (const char *flag = flags; flag[0] && flag[1] && flag[2]; flag += 3)
        if (!memmem(harmless, sizeof harmless - 1, flag, 3))
            return false;
    return true;
}

struct listing {
    struct range within;
    extent_fn *visit;
    void *argument;
    struct extent extent;
    size_t count;
};

/* Each mapping has a line of its own, then lines such as "Rss:  8 kB", and last its flags. */
static void parse_line(struct listing *listing, const char *line)
{
    struct extent *extent = &listing->extent;
    struct mapping mapping;
    uint64_t number;
    if (*line < 'A' || *line > 'Z') {
        listing->count++;
        *extent = (struct extent){0};
        if (mappings_parse_line(line, &mapping))
            *extent = (struct extent){range_overlap(mapping.range, listing->within), mapping.inode,
                                      .plain = mapping.protection == (PROT_READ | PROT_WRITE)};
    } else if (!range_bytes(extent->range)) {
        return;
    } else if (proc_text_starts(line, "VmFlags:")) {
        extent->plain &= are_plain(line + strlen("VmFlags:"));
        listing->visit(listing->argument, extent);
    } else if (proc_text_field(line, "Rss:", 10, &number)) {
        extent->resident_bytes = number * KIB;
    } else if (proc_text_field(line, "Referenced:", 10, &number)) {
        extent->touched_bytes = number * KIB;
    } else if (proc_text_field(line, "ProtectionKey:", 10, &number)) {
        extent->plain &= !number;
    }
}

/* In pieces, since the whole takes a kilobyte for each mapping. */
reason extents_each(struct range within, extent_fn *visit, void *argument,
                    struct mapping_count *count)
{
    struct listing listing = {within, visit, argument, .count = 0};
    char text[TEXT_BYTES];
    long fd = os_open("/proc/thread-self/smaps"), result;
    if (fd < 0)
        return no_proc;
    for (size_t length = 0;
         (result = os_call(SYS_read, fd, text + length, sizeof text - length)) > 0;) {
        char *line = text, *end = text + length + result;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            parse_line(&listing, line);
        }
        memmove(text, line, length = (size_t)(end - line));
    }
    os_close((int)fd);
    uint64_t most = USUAL_MOST_MAPPINGS;
    if (os_read_file("/proc/sys/vm/max_map_count", text, sizeof text) > 0)
        proc_text_number(text, 10, &most);
    *count = (struct mapping_count){listing.count, most};
    return result < 0 || !listing.count ? no_proc : NULL;
}

struct presence {
    present_fn *visit;
    void *argument;
};

static void visit_run(void *argument, struct range run, uint64_t categories)
{
    const struct presence *presence = argument;
    presence->visit(presence->argument, run, !(categories & PAGES_OF_FILE));
}

/* Before Linux 6.7. */
static bool visit_entries(int pagemap, struct range range, struct presence presence)
{
    enum { OF_FILE = 61, SWAPPED_OR_PRESENT = 62 };
    uint64_t entries[BATCH_PAGES];
    size_t page = os_page_bytes();
    for (uintptr_t at = range.start; at < range.end; at += BATCH_PAGES * page) {
        size_t count = min_size((range.end - at) / page, BATCH_PAGES);
        if (os_call(SYS_pread64, pagemap, entries, count * sizeof *entries,
                    at / page * sizeof *entries) != (long)(count * sizeof *entries))
            return false;
        for (size_t i = 0; i < count; i++)
            if (entries[i] >> SWAPPED_OR_PRESENT)
                presence.visit(presence.argument,
                               (struct range){at + i * page, at + (i + 1) * page},
                               !(entries[i] >> OF_FILE & 1));
    }
    return true;
}

bool extents_each_present(struct memory *memory, struct range range, present_fn *visit,
                          void *argument)
{
    static const struct page_query present = {
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .none_of = PAGES_ZERO,
        .reported = PAGES_OF_FILE,
    };
    struct presence presence = {visit, argument};
    if (memory->pagemap < 0)
        memory_open(memory);
    if (memory->pagemap < 0)
        return false;
    return memory->can_scan ? pagemap_scan(memory->pagemap, range, present, visit_run, &presence)
                            : visit_entries(memory->pagemap, range, presence);
}

static bool has_pinned_pages(void)
{
    static proc_text text;
    uint64_t kilobytes;
    return proc_text_read(&text, "/proc/thread-self/status") != 0 ||
           !proc_text_field(text.items, "VmPin:", 10, &kilobytes) || kilobytes;
}

/* The kernel's own pages, and the counters of a profiler, take no addresses from the program. */
static bool may_write_anywhere(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_DEVICE && !proc_text_starts(mapping->name, "[v") &&
           !proc_text_starts(mapping->name, "anon_inode:[perf_event]");
}

reason extents_each_restless(const struct memory *memory, range_fn *visit, void *argument)
{
    const struct mappings *mappings = &memory->layout.mappings;
    if (!mappings->from_proc)
        return no_proc;
    uintptr_t plain_end = 0;
    for (size_t i = 0; i < mappings->list.count; i++) {
        const struct mapping *mapping = &mappings->list.items[i];
        if (may_write_anywhere(mapping))
            return extents_kernel_writes;
        if ((mapping->kind != MAPPING_ANONYMOUS && mapping->kind != MAPPING_PRIVATE_FILE) ||
            mapping->protection != (PROT_READ | PROT_WRITE))
            continue;
        if (mapping->range.start > plain_end)
            visit(argument, (struct range){plain_end, mapping->range.start});
        plain_end = mapping->range.end;
    }
    visit(argument, (struct range){plain_end, UINTPTR_MAX});
    return has_pinned_pages() ? "the kernel has pinned some of the program's pages" : NULL;
}
