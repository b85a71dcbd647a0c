#include "scan/memory/pagemap.h"

#include "base/os.h"

#define SCAN_REQUEST 0xc0606610
enum { PROTECT_MATCHING = 1, MOST_RUNS = 256 };

struct page_run {
    uint64_t start, end, categories;
};

struct scan_request {
    uint64_t size, flags, start, end, walk_end, runs, run_count, most_pages;
    uint64_t inverted, required, any_of, reported;
};

bool pagemap_scan(int pagemap, struct range range, struct page_query query, page_run_fn *visit,
                  void *argument)
{
    struct page_run runs[MOST_RUNS];
    struct scan_request request = {
        .size = sizeof request,
        .flags = query.protect ? PROTECT_MATCHING : 0,
        .walk_end = range.start,
        .end = range.end,
        .runs = (uintptr_t)runs,
        .run_count = MOST_RUNS,
        .inverted = query.none_of,
        .required = query.all_of | query.none_of,
        .any_of = query.any_of,
        .reported = query.reported,
    };
    while (request.walk_end < range.end) {
        request.start = request.walk_end;
        long count = os_call(SYS_ioctl, pagemap, SCAN_REQUEST, &request);
        if (count < 0 || request.walk_end <= request.start)
            return false;
        for (long i = 0; i < count; i++)
            visit(argument, (struct range){runs[i].start, runs[i].end}, runs[i].categories);
    }
    return true;
}

static void set_found(void *found, struct range run, uint64_t categories)
{
    (void)run, (void)categories;
    *(bool *)found = true;
}

bool pagemap_is(int pagemap, uintptr_t address, uint64_t category)
{
    bool found = false;
    pagemap_scan(pagemap, os_pages_around((struct range){address, address + 1}),
                 (struct page_query){.all_of = category, .reported = category}, set_found, &found);
    return found;
}
