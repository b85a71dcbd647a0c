#include "runtime/shelving.h"

#include "base/print.h"
#include "collector/shelf/calls.h"
#include "inspect/losses.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/steering.h"

/* Another thread's call on the same chunk calls a try off. */
enum { MOST_RESTORATIONS = 16 };

static struct shelf shelf;

static bool is_shelved(uintptr_t address)
{
    return heap_is_shelved(&instance.heap, address);
}

static bool read_shelved(struct range range, bytes_fn *visit, void *argument)
{
    return shelf_read(&shelf, range, visit, argument);
}

void shelving_start(void)
{
    shelf_init(&shelf, &instance.collector, instance.options.shelf,
               instance.options.shelf_limit_bytes);
    instance.process.memory.is_shelved = is_shelved;
    instance.process.memory.read_shelved = read_shelved;
    shelving_set_mode(instance.options.mode);
}

/* What an audit has shelved was all condemned, so a marker has no need to read it. */
reason shelving_set_mode(enum mode mode)
{
    static bool may_hold_live_blocks;
    if (mode == MODE_OFF)
        return NULL;
    if (mode != MODE_SHELVE && may_hold_live_blocks && heap_shelved_bytes(&instance.heap))
        return "part of its heap is on the shelf";
    may_hold_live_blocks = mode == MODE_SHELVE;
    shelf_set_in_use(&shelf, mode != MODE_COLLECT);
    if (instance.collector.shelf)
        print_expect_lines();
    instance.collector.before_sweep = mode == MODE_SHELVE ? steering_reconsider : losses_record;
    steering_is_on = false;
    return NULL;
}

void shelving_count_in_job(void)
{
    shelf_count(&shelf);
}

static void count(void *unused)
{
    (void)unused;
    shelf_count(&shelf);
}

void shelving_count(void)
{
    if (shelf.heap && shelf.files.count && !lock_is_held_here() &&
        driver_run(&(struct job){.run = count}))
        driver_await(os_now_ns() + SECOND_NS);
}

struct restoration {
    struct range pages;
    bool hopeless;
};

static void restore(void *argument)
{
    struct restoration *restoration = argument;
    restoration->hopeless = !shelf_restore(&shelf, restoration->pages);
}

static struct shelving_hold hold(struct range pages)
{
    struct chunk_run run = shelf_hold(&shelf, pages);
    return (struct shelving_hold){run.first, run.end, false};
}

void shelving_release(struct shelving_hold held)
{
    shelf_release(&shelf, (struct chunk_run){held.first, held.end});
}

/* Where the pages cannot be restored, the call meets the file's mapping. That takes any protection,
 * lock or advice, except MADV_WIPEONFORK, which fails. */
struct shelving_hold shelving_before_call(struct range pages, enum page_change change)
{
    if (!shelf.heap)
        return (struct shelving_hold){0};
    struct shelving_hold held = hold(pages);
    if (change == PAGES_ZEROED) {
        held.refused = !shelf_discard(&shelf, pages);
        return held;
    }
    struct restoration restoration = {pages, .hopeless = lock_is_held_here()};
    struct job job = {restore, &restoration, .waits = true, .keeps_caller = true, .queues = true};
    for (int i = 0; i < MOST_RESTORATIONS && !restoration.hopeless && shelf_meets(&shelf, pages);
         i++) {
        shelving_release(held);
        restoration.hopeless = true;
        driver_run(&job);
        held = hold(pages);
    }
    return held;
}

void shelving_after_locking_all(void)
{
    if (shelf.heap)
        shelf_forget(&shelf);
}

void shelving_move(void *to, const struct slot *from, size_t bytes)
{
    if (!shelf.heap || span_kind(from->span) != SPAN_LARGE || bytes < from->bytes) {
        block_move(&instance.heap, to, from, bytes);
        return;
    }
    struct chunk_run target =
        shelf_hold(&shelf, (struct range){(uintptr_t)to, (uintptr_t)to + bytes});
    struct chunk_run source = shelf_hold(&shelf, slot_range(from));
    shelf_before_move(&shelf, target, source);
    block_move(&instance.heap, to, from, bytes);
    shelf_release(&shelf, source);
    shelf_release(&shelf, target);
}
