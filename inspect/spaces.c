#include "inspect/spaces.h"

#include "base/address_map.h"
#include "base/space_notes.h"
#include "inspect/subject.h"

/* The values of a space, and of a heap. */
enum { BYTES, HEAP };
enum { USED_BYTES, COLLECTIONS };

static struct address_map spaces, heaps;

void tracegc_note_space(const void *heap, const void *start, size_t bytes)
{
    lock_acquire(&inspect_lock);
    if (bytes)
        address_map_put(
            &spaces,
            (struct address_entry){(uintptr_t)start, {[BYTES] = bytes, [HEAP] = (uintptr_t)heap}});
    else
        address_map_remove(&spaces, (uintptr_t)start);
    lock_release(&inspect_lock);
}

void spaces_list(space_list *list)
{
    for (size_t i = 0; i < spaces.capacity; i++) {
        struct address_entry entry = spaces.entries[i];
        struct range range = {entry.address, entry.address + entry.values[BYTES]};
        if (entry.address && !array_push(list, (struct space){range, entry.values[HEAP]}))
            break;
    }
    array_sort(list->items, list->count, sizeof *list->items);
}

void tracegc_note_heap(const void *heap, size_t used_bytes, size_t collections)
{
    lock_acquire(&inspect_lock);
    if (used_bytes || collections)
        address_map_put(
            &heaps, (struct address_entry){
                        (uintptr_t)heap, {[USED_BYTES] = used_bytes, [COLLECTIONS] = collections}});
    else
        address_map_remove(&heaps, (uintptr_t)heap);
    lock_release(&inspect_lock);
}

static void describe_heap(struct snapshot_encoder *encoder, uintptr_t heap, size_t mapped_bytes)
{
    const struct address_entry *totals = address_map_get(&heaps, heap);
    snapshot_put_record(encoder, SNAPSHOT_PRECISE_HEAP);
    snapshot_put_number(encoder, heap);
    snapshot_put_number(encoder, totals ? totals->values[USED_BYTES] : 0);
    snapshot_put_number(encoder, mapped_bytes);
    snapshot_put_number(encoder, totals ? totals->values[COLLECTIONS] : 0);
    snapshot_put_string(encoder, "");
}

void spaces_describe_heaps(struct snapshot_encoder *encoder)
{
    ARRAY_OF(struct share {
        uintptr_t heap;
        size_t bytes;
    })
    shares = {0};
    for (size_t i = 0; i < spaces.capacity; i++) {
        struct address_entry entry = spaces.entries[i];
        if (entry.address &&
            !array_push(&shares, (struct share){entry.values[HEAP], entry.values[BYTES]}))
            break;
    }
    array_sort(shares.items, shares.count, sizeof *shares.items);
    for (size_t i = 0, mapped_bytes = 0; i < shares.count; i++) {
        mapped_bytes += shares.items[i].bytes;
        if (i + 1 == shares.count || shares.items[i + 1].heap != shares.items[i].heap) {
            describe_heap(encoder, shares.items[i].heap, mapped_bytes);
            mapped_bytes = 0;
        }
    }
    array_release(&shares);
}
