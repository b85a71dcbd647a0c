#include "collector/audit.h"

#include "base/own.h"
#include "base/print.h"
#include "collector/shelf/shelf.h"

#include <string.h>

/* One hidden list would otherwise fill the log. The verdict has the totals. */
enum { MOST_REPORTS = 10 };

struct pass {
    struct audit *audit;
    struct collector *collector;
    void *buffer;
    uint64_t digest;
    uintptr_t digested_to;
    bool careful;
};

/* A sum over the words that are not zero, so that pages that were never touched may be left out. */
static void add_to_digest(void *argument, uintptr_t address, const void *bytes, size_t count)
{
    struct pass *pass = argument;
    size_t at = pass->digested_to > address ? pass->digested_to - address : 0;
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        word *= (address + at) * 0x9e3779b97f4a7c15 | 1;
        pass->digest += (word ^ word >> 29) * 0xbf58476d1ce4e5b9;
    }
    pass->digested_to = max_size(pass->digested_to, address + count);
}

static void digest_part(void *argument, struct range part)
{
    struct pass *pass = argument;
    struct world *world = pass->collector->world;
    if (pass->careful)
        world->methods->read(world, part, pass->buffer, add_to_digest, pass);
    else
        add_to_digest(pass, part.start, (const void *)part.start, range_bytes(part));
}

/* Returns how much of the block is watched. With a visitor, that gets the rest. */
static size_t split_block(struct pass *pass, const struct slot *slot, range_fn *visit)
{
    if (pass->collector->shelf && slot->span->access == SPAN_SHELVED)
        return shelf_each_unwatched(pass->collector->shelf, slot_range(slot), visit, pass);
    if (visit)
        visit(pass, slot_range(slot));
    return 0;
}

static uint64_t digest_of(struct pass *pass, const struct slot *slot)
{
    pass->digest = pass->digested_to = 0;
    pass->careful = marks_is_careful(&pass->collector->marks, slot_range(slot));
    split_block(pass, slot, digest_part);
    return (pass->digest ^ pass->digest >> 63) & INT64_MAX;
}

/* A block that has come or gone from the shelf needs a new digest. Returns whether it had. */
static bool follow_shelf(struct pass *pass, struct condemned *condemned, const struct slot *slot)
{
    size_t watched_bytes = split_block(pass, slot, NULL);
    if (watched_bytes == condemned->watched_bytes)
        return false;
    pass->audit->watched_bytes += watched_bytes - condemned->watched_bytes;
    condemned->watched_bytes = watched_bytes;
    condemned->digest = digest_of(pass, slot);
    return true;
}

static bool may_report(const struct audit *audit)
{
    return audit->freed + audit->written + audit->read <= MOST_REPORTS;
}

static bool find_condemned(const struct pass *pass, uintptr_t address, struct slot *slot)
{
    return heap_resolve(pass->collector->heap, address, slot) &&
           (state_load(slot->state) & SLOT_CONDEMNED);
}

static void add_touch(struct audit *audit, const struct slot *slot, bool written, bool shares_page)
{
    atomic_fetch_and(slot->state, (uint8_t)~SLOT_CONDEMNED);
    ++*(written ? &audit->written : &audit->read);
    if (audit->witness)
        audit->witness(slot, written ? "write" : "read");
    if (may_report(audit))
        print_line("audit: hidden pointer: a %s the condemned block %p of %zu bytes%s",
                   written ? "write to" : "read of", (void *)slot->start, slot->bytes,
                   shares_page ? ", or another on its page" : "");
}

/* The first condemned block of each page stands for them all. */
static void check_touched(void *argument, struct range run, bool written)
{
    struct pass *pass = argument;
    for (uintptr_t page = run.start; page < run.end; page += os_page_bytes()) {
        struct slot slot, other;
        uintptr_t at = page, end = page + os_page_bytes();
        while (at < end && !find_condemned(pass, at, &slot))
            at += GRANULE_BYTES;
        if (at < end)
            add_touch(pass->audit, &slot, written,
                      slot.start + slot.bytes < end &&
                          find_condemned(pass, slot.start + slot.bytes, &other));
    }
}

/* Returns whether the block is still condemned. */
static bool check_one(struct pass *pass, struct condemned *condemned)
{
    struct collector *collector = pass->collector;
    struct slot slot;
    if (!find_condemned(pass, condemned->start, &slot) || slot.start != condemned->start)
        return false;
    if (!follow_shelf(pass, condemned, &slot) && digest_of(pass, &slot) != condemned->digest &&
        !world_failure(collector->world)) {
        add_touch(pass->audit, &slot, true, false);
        return false;
    }
    if (!condemned->seen_again && !marks_is_white(&collector->marks, slot.start)) {
        condemned->seen_again = true;
        pass->audit->seen_again++;
    }
    return true;
}

static void condemn(void *argument, const struct slot *slot)
{
    struct pass *pass = argument;
    struct audit *audit = pass->audit;
    if ((state_load(slot->state) & SLOT_CONDEMNED) ||
        !array_push(&audit->list, (struct condemned){slot->start, .digest = digest_of(pass, slot)}))
        return;
    atomic_fetch_or(slot->state, SLOT_CONDEMNED);
    audit->blocks++;
    audit->bytes += slot->bytes;
}

/* A small block that is watched whole needs no entry, and the entries would fill the RAM. */
static bool still_needs_entry(struct pass *pass, struct condemned *condemned)
{
    struct slot slot;
    if (!find_condemned(pass, condemned->start, &slot))
        return false;
    follow_shelf(pass, condemned, &slot);
    return condemned->watched_bytes < slot.bytes || slot.bytes > os_page_bytes();
}

static void filter_list(struct pass *pass, bool (*keeps)(struct pass *, struct condemned *))
{
    __auto_type list = &pass->audit->list;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (keeps(pass, &list->items[i]))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

void audit_condemn(struct audit *audit, struct collector *collector)
{
    if (world_failure(collector->world))
        return;
    struct pass pass = {audit, collector, .buffer = own_map(WORLD_READ_BUFFER_BYTES)};
    if (!pass.buffer) {
        world_fail(collector->world, "no memory is left for the audit");
        return;
    }
    struct shelf *shelf = collector->shelf;
    audit->is_blind = !shelf || !shelf->has_looked || !shelf->sees_pages;
    if (!audit->is_blind)
        shelf_each_touched(shelf, check_touched, &pass);
    filter_list(&pass, check_one);
    marks_each_white(&collector->marks, collector->heap, 0, condemn, &pass);
    if (!audit->is_blind && !audit->is_ending) {
        shelf_judge(shelf);
        shelf_put_away(shelf);
        filter_list(&pass, still_needs_entry);
    }
    own_unmap(pass.buffer);
}

void audit_add_use(struct audit *audit, const struct slot *slot, const char *function,
                   const char *caller)
{
    audit->freed++;
    if (may_report(audit))
        print_line("audit: hidden pointer: %s() of the condemned block %p of %zu bytes, from %s",
                   function, (void *)slot->start, slot->bytes, caller);
}

uint64_t audit_watched_bytes(const struct audit *audit)
{
    return audit->is_blind ? 0 : audit->watched_bytes;
}

void audit_print_verdict(const struct audit *audit, uint64_t cycles)
{
    print_line("audit: %s: cycles=%lu condemned_blocks=%lu condemned_bytes=%lu freed=%lu "
               "written=%lu read=%lu watched=%lu%% pointed_to_again=%lu",
               audit_has_evidence(audit) ? "unsafe" : "no evidence", cycles,
               (uint64_t)audit->blocks, (uint64_t)audit->bytes, (uint64_t)audit->freed,
               (uint64_t)audit->written, (uint64_t)audit->read,
               100 * audit_watched_bytes(audit) / max_size(audit->bytes, 1),
               (uint64_t)audit->seen_again);
}
