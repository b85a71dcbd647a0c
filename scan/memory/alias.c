#include "scan/memory/alias.h"

#include "base/os.h"
#include "base/own.h"
#include "scan/memory/copy.h"

#include <string.h>
#include <sys/mman.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

struct window {
    const struct mapping *mapping;
    uintptr_t alias;
    struct range pages, wanted; /* at the program's addresses */
    void *buffer;
    bytes_fn *visit;
    void *argument;
};

/* Huge pages cannot be mapped in pieces. Nor do they count as resident. */
static bool open_window(const struct window *window, uint8_t *resident)
{
    size_t bytes = range_bytes(window->pages);
    memset(resident, 1, bytes / os_page_bytes());
    return window->mapping->is_huge ||
           (os_call(SYS_mremap, window->pages.start, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                    window->alias) == (long)window->alias &&
            os_call(SYS_mprotect, window->alias, bytes, PROT_READ) == 0 &&
            os_call(SYS_mincore, window->alias, bytes, resident) == 0);
}

static bool read_run(const struct window *window, struct range run)
{
    uintptr_t shift = window->mapping->is_huge ? 0 : window->alias - window->pages.start;
    for (run = range_overlap(run, window->wanted); run.start < run.end;) {
        long count = copy_from_file(window->buffer, run.start + shift,
                                    min_size(range_bytes(run), WORLD_READ_BUFFER_BYTES));
        if (count < 0)
            return false;
        if (count)
            window->visit(window->argument, run.start, window->buffer, (size_t)count);
        run.start = count ? run.start + (size_t)count : align_up(run.start + 1, os_page_bytes());
    }
    return true;
}

bool alias_read(struct world *world, const struct mapping *mapping, struct range part, void *buffer,
                bytes_fn *visit, void *argument)
{
    void *alias = own_map(ALIAS_WINDOW_BYTES);
    struct window window = {mapping, (uintptr_t)alias, {0}, part, buffer, visit, argument};
    struct range pages = os_pages_around(part);
    size_t page = os_page_bytes();
    bool whole = alias && (!mapping->is_huge || mapping->protection & PROT_READ);
    for (uintptr_t at = pages.start; whole && at < pages.end; at = window.pages.end) {
        uint8_t resident[ALIAS_WINDOW_BYTES / SMALLEST_PAGE_BYTES];
        window.pages = (struct range){at, min_size(at + ALIAS_WINDOW_BYTES, pages.end)};
        whole = !world_failure(world) && open_window(&window, resident);
        for (size_t first = 0, end, count = range_bytes(window.pages) / page;
             whole && first < count; first = end + 1) {
            for (end = first; end < count && resident[end] & 1;)
                end++;
            whole = read_run(&window, (struct range){at + first * page, at + end * page});
        }
    }
    own_unmap(alias);
    return whole;
}
