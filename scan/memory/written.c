#include "scan/memory/written.h"

#include "scan/memory/pagemap.h"
#include "scan/memory/pools.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define LOST_TRACK "writes can no longer be tracked"
/* A smaller root costs less to scan in the stop than to track. */
#define TRACKED_FROM_BYTES (256 * KIB)
/* While the program runs, no call holds the address space's lock for longer than this takes. */
#define PIECE_BYTES (32 * MIB)

enum { WP_UNPOPULATED = 1 << 13, WP_ASYNC = 1 << 15, MOST_PIECES = 256 };

struct look {
    struct memory *memory;
    struct root root; /* what to report, but for its range */
    struct range within;
    root_fn *visit; /* NULL to report nothing */
    void *argument;
};

static void report(void *argument, struct range run, uint64_t categories)
{
    (void)categories;
    struct look *look = argument;
    /* With the bytes on either side, for a pointer that lies across the edge. */
    size_t edge = look->root.kind == ROOT_HEAP ? 0 : sizeof(uintptr_t);
    look->root.range =
        range_overlap(look->within, (struct range){run.start - edge, run.end + edge});
    if (look->visit && range_bytes(look->root.range))
        look->visit(look->argument, &look->root);
}

/* Untouched pages are left out: protecting them would build their page tables. A write to one shows
 * all the same. */
static void scan_written(struct look *look, struct range pages)
{
    struct page_query query = {
        .all_of = PAGES_WRITTEN,
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .reported = PAGES_WRITTEN,
        .protect = !memory_is_frozen(look->memory),
    };
    if (!pagemap_scan(look->memory->pagemap, pages, query, report, look))
        world_fail(look->memory->world, LOST_TRACK);
}

static bool enrol(struct memory *memory, struct range pages)
{
    struct uffdio_register request = {
        .range = {pages.start, range_bytes(pages)},
        .mode = UFFDIO_REGISTER_MODE_WP,
    };
    return os_call(SYS_ioctl, memory->tracking.userfaultfd, UFFDIO_REGISTER, &request) == 0;
}

static void unprotect(void *argument, struct range run, uint64_t categories)
{
    (void)categories;
    struct memory *memory = argument;
    struct uffdio_writeprotect request = {.range = {run.start, range_bytes(run)}};
    if (os_call(SYS_ioctl, memory->tracking.userfaultfd, UFFDIO_WRITEPROTECT, &request) != 0)
        world_fail(memory->world, LOST_TRACK);
}

/* Passes over whatever is not enrolled. When mremap() merges a mapping with a tracked one, Linux
 * ends the tracking but leaves that one's pages flagged as protected. A write then makes such a
 * page writable and keeps the flag, so it would look clean for ever. */
static void arm(struct memory *memory, struct range pages)
{
    static const struct page_query flagged = {
        .all_of = PAGES_TRACKED,
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .none_of = PAGES_WRITTEN,
        .reported = PAGES_TRACKED,
    };
    if (!pagemap_scan(memory->pagemap, pages, flagged, unprotect, memory))
        world_fail(memory->world, LOST_TRACK);
    scan_written(&(struct look){.memory = memory}, pages);
}

static void report_untracked(void *argument, struct range run, uint64_t categories)
{
    struct look *look = argument;
    /* A root that lost its tracking is left for the stop: it may be anything by now. */
    if (!memory_is_frozen(look->memory) && look->root.kind != ROOT_HEAP)
        return;
    if (!memory_is_frozen(look->memory) && enrol(look->memory, run))
        arm(look->memory, run);
    report(look, run, categories);
}

static size_t piece_bytes(struct range range)
{
    return max_size(PIECE_BYTES, align_up(range_bytes(range) / MOST_PIECES, PIECE_BYTES));
}

static void look_at(void *argument, struct range range)
{
    static const struct page_query untracked = {.none_of = PAGES_TRACKED,
                                                .reported = PAGES_TRACKED};
    struct look *look = argument;
    struct memory *memory = look->memory;
    struct range pages = os_pages_around(look->within = range);
    size_t step = memory_is_frozen(memory) ? range_bytes(pages) : piece_bytes(pages);
    for (uintptr_t at = pages.start; at < pages.end && !world_failure(memory->world); at += step) {
        struct range piece = {at, min_size(at + step, pages.end)};
        if (!pagemap_scan(memory->pagemap, piece, untracked, report_untracked, look))
            world_fail(memory->world, LOST_TRACK);
        scan_written(look, piece);
    }
}

static bool open_userfaultfd(struct memory *memory)
{
    long fd = os_call(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | NEWER_UFFD_USER_MODE_ONLY);
    if (fd < 0)
        return false;
    struct uffdio_api handshake = {.api = UFFD_API, .features = WP_ASYNC | WP_UNPOPULATED};
    if (os_call(SYS_ioctl, fd, UFFDIO_API, &handshake) != 0) {
        os_close((int)fd);
        return false;
    }
    memory->tracking.userfaultfd = (int)fd;
    return true;
}

bool written_track(struct memory *memory)
{
    if (!open_userfaultfd(memory))
        return false;
    memory->tracking.roots.count = 0;
    memory->tracking.roots_listed = memory->tracking.roots_armed = false;
    struct look look = {.memory = memory, .root.kind = ROOT_HEAP};
    memory->each_heap_range(look_at, &look);

    bool works = pagemap_is(memory->pagemap, memory->heap.start, PAGES_TRACKED);
    if (!works)
        written_untrack(memory);
    return works;
}

/* A root is enrolled in the stop. Afterwards its place may be part of a larger mapping, which
 * enrolling would split so that mremap() fails, or of a shared one, which tracking cannot cover. */
void written_enrol_root(struct memory *memory, const struct mapping *mapping,
                        const struct root *root)
{
    TG_ASSERT(memory_is_frozen(memory));
    bool is_private = mapping->kind == MAPPING_ANONYMOUS ||
                      (mapping->kind == MAPPING_PRIVATE_FILE && (mapping->protection & PROT_WRITE));
    /* Whole pages only: a dead part of a stack next to it is not read, and may come to life. */
    struct range pages = os_pages_within(root->range);
    if (memory->tracking.userfaultfd >= 0 && !memory->tracking.roots_listed &&
        (is_private || pools_admit(mapping)) && root->kind == ROOT_MAPPING &&
        range_bytes(root->range) >= TRACKED_FROM_BYTES && enrol(memory, pages))
        (void)array_push(&memory->tracking.roots, pages);
}

void written_trim_root(struct memory *memory, const struct root *root, root_fn *visit,
                       void *argument)
{
    TG_ASSERT(memory_is_frozen(memory));
    struct look look = {memory, *root, {0}, visit, argument};
    const range_list *tracked = &memory->tracking.roots;
    struct root rest = *root;
    size_t count = tracked->count,
           low = array_search(tracked->items, count, sizeof *tracked->items, root->range.start);
    low -= low && tracked->items[low - 1].end > root->range.start;
    for (; low < count && tracked->items[low].start < root->range.end; low++) {
        struct range part = range_overlap(root->range, tracked->items[low]);
        struct root before = rest;
        before.range.end = min_size(part.start + sizeof(uintptr_t), part.end);
        visit(argument, &before);
        look_at(&look, part);
        rest.range.start = max_size(part.end - sizeof(uintptr_t), part.start);
    }
    visit(argument, &rest);
}

static void report_range(void *argument, struct range range)
{
    struct look *look = argument;
    report(look, look->within = range, 0);
}

void written_each(struct memory *memory, root_fn *visit, void *argument)
{
    const range_list *roots = &memory->tracking.roots;
    struct look look = {memory, {.kind = ROOT_HEAP, .name = ""}, {0}, visit, argument};
    memory->each_heap_range(look_at, &look);
    if (memory_is_frozen(memory))
        memory_each_fragile(memory, report_range, &look);

    look.root.kind = ROOT_MAPPING;
    if (memory_is_frozen(memory)) {
        for (size_t i = 0; i < memory->deferred.count; i++)
            report_range(&look, memory->deferred.items[i]);
        return;
    }
    for (size_t i = 0; i < roots->count; i++) {
        /* A pool can be read only in a stop, so what is written to it must show until then. */
        const struct mapping *mapping =
            mappings_from(&memory->layout.mappings, roots->items[i].start);
        if (!memory->tracking.roots_armed)
            arm(memory, roots->items[i]);
        else if (mapping && mapping->kind != MAPPING_SHARED_MEMORY)
            look_at(&look, roots->items[i]);
    }
    memory->tracking.roots_armed = true;
}

static void end_tracking(void *argument, struct range range)
{
    const struct memory *memory = argument;
    for (uintptr_t at = range.start; at < range.end; at += piece_bytes(range)) {
        struct uffdio_range piece = {at, min_size(piece_bytes(range), range.end - at)};
        os_call(SYS_ioctl, memory->tracking.userfaultfd, UFFDIO_UNREGISTER, &piece);
    }
}

void written_untrack(struct memory *memory)
{
    if (memory->tracking.userfaultfd < 0)
        return;
    /* Closing alone would do, but holds up the program's page faults for all of the time. */
    memory->each_heap_range(end_tracking, memory);
    os_close(memory->tracking.userfaultfd);
    memory->tracking.userfaultfd = -1;
}
