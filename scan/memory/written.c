#include "scan/memory/written.h"

#include "scan/kernel/handed.h"
#include "scan/memory/copy.h"
#include "scan/memory/pagemap.h"
#include "scan/memory/pages.h"
#include "scan/roots.h"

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
    struct process *process;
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
        .protect = !look->process->frozen,
    };
    if (!pagemap_scan(look->process->pages.pagemap, pages, query, report, look))
        world_fail(&look->process->world, LOST_TRACK);
}

static bool enrol(struct process *process, struct range pages)
{
    struct uffdio_register request = {
        .range = {pages.start, range_bytes(pages)},
        .mode = UFFDIO_REGISTER_MODE_WP,
    };
    return os_call(SYS_ioctl, process->tracking.userfaultfd, UFFDIO_REGISTER, &request) == 0;
}

static void unprotect(void *argument, struct range run, uint64_t categories)
{
    (void)categories;
    struct process *process = argument;
    struct uffdio_writeprotect request = {.range = {run.start, range_bytes(run)}};
    if (os_call(SYS_ioctl, process->tracking.userfaultfd, UFFDIO_WRITEPROTECT, &request) != 0)
        world_fail(&process->world, LOST_TRACK);
}

/* Passes over whatever is not enrolled. When mremap() merges a mapping with a tracked one, Linux
 * ends the tracking but leaves that one's pages flagged as protected. A write then makes such a
 * page writable and keeps the flag, so it would look clean for ever. */
static void arm(struct process *process, struct range pages)
{
    static const struct page_query flagged = {
        .all_of = PAGES_TRACKED,
        .any_of = PAGES_PRESENT | PAGES_SWAPPED,
        .none_of = PAGES_WRITTEN,
        .reported = PAGES_TRACKED,
    };
    if (!pagemap_scan(process->pages.pagemap, pages, flagged, unprotect, process))
        world_fail(&process->world, LOST_TRACK);
    scan_written(&(struct look){.process = process}, pages);
}

static void report_untracked(void *argument, struct range run, uint64_t categories)
{
    struct look *look = argument;
    /* A root that lost its tracking is left for the stop: it may be anything by now. */
    if (!look->process->frozen && look->root.kind != ROOT_HEAP)
        return;
    if (!look->process->frozen && enrol(look->process, run))
        arm(look->process, run);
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
    struct process *process = look->process;
    struct range pages = os_pages_around(look->within = range);
    size_t step = process->frozen ? range_bytes(pages) : piece_bytes(pages);
    for (uintptr_t at = pages.start; at < pages.end && !world_failure(&process->world);
         at += step) {
        struct range piece = {at, min_size(at + step, pages.end)};
        if (!pagemap_scan(process->pages.pagemap, piece, untracked, report_untracked, look))
            world_fail(&process->world, LOST_TRACK);
        scan_written(look, piece);
    }
}

static bool open_userfaultfd(struct process *process)
{
    long fd = os_call(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    if (fd < 0)
        return false;
    struct uffdio_api handshake = {.api = UFFD_API, .features = WP_ASYNC | WP_UNPOPULATED};
    if (os_call(SYS_ioctl, fd, UFFDIO_API, &handshake) != 0) {
        os_close((int)fd);
        return false;
    }
    process->tracking.userfaultfd = (int)fd;
    return true;
}

static void note_any(void *found, struct range run, uint64_t categories)
{
    (void)run, (void)categories;
    *(bool *)found = true;
}

bool written_track(struct world *world)
{
    struct process *process = process_of(world);
    /* A mapping can belong to one userfaultfd only, and the program's own comes first. */
    if (!task_has_own_descriptors() || handed_has_userfaultfd() || !copy_is_atomic())
        return false;
    pages_open(process);
    if (process->pages.pagemap < 0 || !process->pages.can_scan || !open_userfaultfd(process))
        return false;
    process->tracking.roots.count = process->deferred.count = 0;
    process->tracking.roots_listed = process->tracking.roots_armed = false;
    struct look look = {.process = process, .root.kind = ROOT_HEAP};
    process->each_heap_range(look_at, &look);

    bool works = false;
    struct range first_page = {process->heap.start, process->heap.start + os_page_bytes()};
    pagemap_scan(process->pages.pagemap, first_page,
                 (struct page_query){.all_of = PAGES_TRACKED, .reported = PAGES_TRACKED}, note_any,
                 &works);
    if (!works)
        written_untrack(world);
    return works;
}

/* A root is enrolled in the stop. Afterwards its place may be part of a larger mapping, which
 * enrolling would split so that mremap() fails, or of a shared one, which tracking cannot cover. */
void written_note_root(struct process *process, const struct mapping *mapping,
                       const struct root *root)
{
    bool is_private = mapping->kind == MAPPING_ANONYMOUS ||
                      (mapping->kind == MAPPING_PRIVATE_FILE && (mapping->protection & PROT_WRITE));
    /* Whole pages only: a dead part of a stack next to it is not read, and may come to life. */
    struct range pages = os_pages_within(root->range);
    if (process->tracking.userfaultfd >= 0 && !process->tracking.roots_listed && is_private &&
        root->kind == ROOT_MAPPING && range_bytes(root->range) >= TRACKED_FROM_BYTES &&
        enrol(process, pages))
        (void)array_push(&process->tracking.roots, pages);
}

/* Passes on a root, less the tracked pages that were not written. */
static void look_at_root(void *argument, const struct root *root)
{
    struct look *look = argument;
    const range_list *tracked = &look->process->tracking.roots;
    struct root rest = *root;
    size_t low = 0, high = root->is_copy ? 0 : tracked->count, count = high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tracked->items[middle].end <= root->range.start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && tracked->items[low].start < root->range.end; low++) {
        struct range part = range_overlap(root->range, tracked->items[low]);
        struct root before = rest;
        before.range.end = min_size(part.start + sizeof(uintptr_t), part.end);
        look->visit(look->argument, &before);
        look->root = *root;
        look_at(look, part);
        rest.range.start = max_size(part.end - sizeof(uintptr_t), part.start);
    }
    look->visit(look->argument, &rest);
}

static void report_range(void *argument, struct range range)
{
    struct look *look = argument;
    report(look, look->within = range, 0);
}

void written_each(struct world *world, root_fn *visit, void *argument)
{
    struct process *process = process_of(world);
    const range_list *roots = &process->tracking.roots;
    struct look look = {process, {.kind = ROOT_HEAP, .name = ""}, {0}, visit, argument};
    process->each_heap_range(look_at, &look);
    if (process->frozen)
        roots_each_fragile(world, report_range, &look);

    look.root.kind = ROOT_MAPPING;
    if (process->frozen) {
        for (size_t i = 0; i < process->deferred.count; i++)
            report_range(&look, process->deferred.items[i]);
        roots_each(world, ROOTS_ALL, look_at_root, &look);
        return;
    }
    for (size_t i = 0; i < roots->count; i++) {
        if (process->tracking.roots_armed)
            look_at(&look, roots->items[i]);
        else
            arm(process, roots->items[i]);
    }
    process->tracking.roots_armed = true;
}

static void end_tracking(void *argument, struct range range)
{
    const struct process *process = argument;
    for (uintptr_t at = range.start; at < range.end; at += piece_bytes(range)) {
        struct uffdio_range piece = {at, min_size(piece_bytes(range), range.end - at)};
        os_call(SYS_ioctl, process->tracking.userfaultfd, UFFDIO_UNREGISTER, &piece);
    }
}

void written_untrack(struct world *world)
{
    struct process *process = process_of(world);
    if (process->tracking.userfaultfd < 0)
        return;
    /* Closing alone would do, but holds up the program's page faults for all of the time. */
    process->each_heap_range(end_tracking, process);
    os_close(process->tracking.userfaultfd);
    process->tracking.userfaultfd = -1;
}
