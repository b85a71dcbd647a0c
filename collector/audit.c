#include "collector/audit.h"

#include "base/own.h"
#include "base/print.h"

#include <string.h>

/* One hidden list would otherwise fill the log. The verdict has the totals. */
enum { MOST_REPORTS = 10 };

struct pass {
    struct audit *audit;
    struct collector *collector;
    void *buffer;
    uint64_t digest;
    uintptr_t digested_to;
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

static uint64_t digest_of(struct pass *pass, const struct slot *slot)
{
    struct world *world = pass->collector->world;
    struct range block = slot_range(slot);
    pass->digest = pass->digested_to = 0;
    if (marks_is_careful(&pass->collector->marks, block))
        world->methods->read(world, block, pass->buffer, add_to_digest, pass);
    else
        add_to_digest(pass, block.start, (const void *)block.start, slot->bytes);
    return (pass->digest ^ pass->digest >> 63) & INT64_MAX;
}

static bool may_report(const struct audit *audit)
{
    return audit->freed + audit->written <= MOST_REPORTS;
}

/* Returns whether the block is still condemned. */
static bool check_one(struct pass *pass, struct condemned *condemned)
{
    struct collector *collector = pass->collector;
    struct slot slot;
    if (!heap_resolve(collector->heap, condemned->start, &slot) || slot.start != condemned->start ||
        !(state_load(slot.state) & SLOT_CONDEMNED))
        return false;
    if (digest_of(pass, &slot) != condemned->digest && !world_failure(collector->world)) {
        atomic_fetch_and(slot.state, (uint8_t)~SLOT_CONDEMNED);
        pass->audit->written++;
        if (pass->audit->witness)
            pass->audit->witness(&slot, "write");
        if (may_report(pass->audit))
            print_line("audit: hidden pointer: a write to the condemned block %p of %zu bytes",
                       (void *)slot.start, slot.bytes);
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
        !array_push(&audit->list, (struct condemned){slot->start, digest_of(pass, slot), false}))
        return;
    atomic_fetch_or(slot->state, SLOT_CONDEMNED);
    audit->blocks++;
    audit->bytes += slot->bytes;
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
    size_t kept = 0;
    for (size_t i = 0; i < audit->list.count; i++)
        if (check_one(&pass, &audit->list.items[i]))
            audit->list.items[kept++] = audit->list.items[i];
    audit->list.count = kept;
    marks_each_white(&collector->marks, collector->heap, 0, condemn, &pass);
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

void audit_print_verdict(const struct audit *audit, uint64_t cycles)
{
    print_line("audit: %s: cycles=%lu condemned_blocks=%lu condemned_bytes=%lu freed=%lu "
               "written=%lu pointed_to_again=%lu",
               audit->freed || audit->written ? "unsafe" : "no evidence", cycles,
               (uint64_t)audit->blocks, (uint64_t)audit->bytes, (uint64_t)audit->freed,
               (uint64_t)audit->written, (uint64_t)audit->seen_again);
}
