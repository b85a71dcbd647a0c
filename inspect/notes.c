#include "inspect/notes.h"

#include "base/address_map.h"
#include "base/catalog.h"

struct lock notes_lock;
uint8_t notes_forks;
static struct address_map samples;

/* Each span that starts at the chunk uses these in turn, and touches only what it needs. */
struct chunk_notes {
    uint64_t chunk;
    struct note notes[CHUNK_BYTES / GRANULE_BYTES];
};

static struct catalog chunk_notes;

void notes_add_sample(const struct slot *slot, struct sample sample)
{
    lock_acquire(&notes_lock);
    if (address_map_put(&samples,
                        (struct address_entry){slot->start, {sample.site, sample.weight}}))
        atomic_fetch_or_explicit(slot->state, SLOT_NOTED, memory_order_relaxed);
    lock_release(&notes_lock);
}

struct sample notes_sample(const struct slot *slot)
{
    const struct address_entry *entry =
        state_load(slot->state) & SLOT_NOTED ? address_map_get(&samples, slot->start) : NULL;
    return entry ? (struct sample){(site_id)entry->values[0], entry->values[1]}
                 : (struct sample){0};
}

struct sample notes_take_sample(const struct slot *slot)
{
    lock_acquire(&notes_lock);
    struct sample sample = notes_sample(slot);
    address_map_remove(&samples, slot->start);
    atomic_fetch_and_explicit(slot->state, (uint8_t)~SLOT_NOTED, memory_order_relaxed);
    lock_release(&notes_lock);
    return sample;
}

struct note *notes_attach(const struct heap *heap, struct span *span)
{
    uint64_t chunk = span_index(heap, span);
    catalog_id id = catalog_find(&chunk_notes, &chunk, sizeof chunk);
    if (!id) {
        if (!(id = catalog_draft(&chunk_notes, sizeof(struct chunk_notes))))
            return NULL;
        ((struct chunk_notes *)catalog_at(&chunk_notes, id))->chunk = chunk;
        id = catalog_publish(&chunk_notes, id, sizeof chunk);
    }
    struct chunk_notes *found = catalog_at(&chunk_notes, id);
    atomic_store_explicit(&span->notes, found->notes, memory_order_release);
    return found->notes;
}
