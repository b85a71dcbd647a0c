#include "collector/shelf/reading.h"

#include <sys/mman.h>

#define WINDOW_BYTES (256 * KIB)

/* Only the pages that the reading brought in. */
static void close_window(struct shelf *shelf, struct range *window)
{
    struct chunk_run run = chunks_meeting(shelf->heap, *window, shelf->records.count);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        if (!chunk_is_shelved(&shelf->heap->spans[chunk]))
            continue;
        os_advise(chunk_range(shelf->heap, chunk, 1), MADV_PAGEOUT);
        shelf->records.items[chunk].present = ALL_PAGES;
    }
    *window = (struct range){0};
}

void reading_close_windows(struct shelf *shelf)
{
    for (size_t i = 0; i < min_size(shelf->windows_opened, MOST_WINDOWS); i++)
        close_window(shelf, &shelf->windows[i]);
    shelf->windows_opened = 0;
}

static void open_window(struct shelf *shelf, uintptr_t address)
{
    for (size_t i = shelf->windows_opened, seen = 0; i > 0 && seen < MOST_WINDOWS; seen++)
        if (range_holds(shelf->windows[--i % MOST_WINDOWS], address))
            return;
    struct range *window = &shelf->windows[shelf->windows_opened++ % MOST_WINDOWS];
    close_window(shelf, window);
    window->start = align_down(address, WINDOW_BYTES);
    window->end = window->start + WINDOW_BYTES;
    os_advise(*window, MADV_WILLNEED);
}

bool shelf_read(struct shelf *shelf, struct range range, bytes_fn *visit, void *argument)
{
    if (shelf->in_cycle || !heap_is_shelved(shelf->heap, range.start))
        return false;
    for (uintptr_t at = range.start, end; at < range.end; at = end) {
        end = min_size(range.end, align_down(at, WINDOW_BYTES) + WINDOW_BYTES);
        lock_acquire(&shelf->windows_lock);
        open_window(shelf, at);
        lock_release(&shelf->windows_lock);
        visit(argument, at, (const void *)at, end - at);
    }
    return true;
}
