/* An entry's address is the link's, plus its length. */
#include "collector/weak_links.h"

enum { TARGET, TARGET_IS_COLLECTED };

static uintptr_t key_of(void **link, enum link_length length)
{
    return (uintptr_t)link + length;
}

static enum link_result put(struct collector *collector, struct address_entry entry)
{
    size_t count = collector->links.count;
    struct slot holder;
    if (!address_map_put(&collector->links, entry))
        return LINK_NO_MEMORY;
    if (heap_resolve(collector->heap, entry.address, &holder) && slot_is_block(&holder))
        slot_flag(&holder, SLOT_WATCHED);
    collector->has_links = true;
    return collector->links.count > count ? LINK_DONE : LINK_EXISTED;
}

enum link_result weak_link_add(struct collector *collector, void **link, enum link_length length,
                               uintptr_t target)
{
    struct slot slot;
    bool is_collected = heap_resolve(collector->heap, target, &slot) &&
                        !type_is_manual(&collector->heap->types, slot.span->type);
    lock_acquire(&collector->roots_lock);
    enum link_result result =
        put(collector, (struct address_entry){key_of(link, length), {target, is_collected}});
    lock_release(&collector->roots_lock);
    hold_in_register((void *)target);
    return result;
}

static enum link_result move(struct collector *collector, uintptr_t from, uintptr_t to)
{
    const struct address_entry *entry = address_map_get(&collector->links, from);
    if (!entry)
        return LINK_NOT_FOUND;
    if (address_map_get(&collector->links, to))
        return from == to ? LINK_DONE : LINK_EXISTED;
    enum link_result result =
        put(collector, (struct address_entry){to, {entry->values[0], entry->values[1]}});
    if (result == LINK_DONE)
        address_map_remove(&collector->links, from);
    return result;
}

enum link_result weak_link_move(struct collector *collector, void **link, enum link_length length,
                                void **new_link)
{
    lock_acquire(&collector->roots_lock);
    enum link_result result = move(collector, key_of(link, length), key_of(new_link, length));
    lock_release(&collector->roots_lock);
    return result;
}

enum link_result weak_link_remove(struct collector *collector, void **link, enum link_length length)
{
    lock_acquire(&collector->roots_lock);
    bool found = address_map_get(&collector->links, key_of(link, length));
    address_map_remove(&collector->links, key_of(link, length));
    lock_release(&collector->roots_lock);
    return found ? LINK_DONE : LINK_NOT_FOUND;
}

static bool lies_within(void *block, const struct address_entry *entry)
{
    return range_holds(*(struct range *)block, entry->address);
}

void weak_links_remove_within(struct collector *collector, struct range block)
{
    lock_acquire(&collector->roots_lock);
    if (range_bytes(block) / sizeof(void *) > collector->links.capacity) {
        address_map_remove_if(&collector->links, lies_within, &block);
    } else {
        for (void **word = (void **)block.start; word < (void **)block.end; word++) {
            address_map_remove(&collector->links, key_of(word, LINK_SHORT));
            address_map_remove(&collector->links, key_of(word, LINK_LONG));
        }
    }
    lock_release(&collector->roots_lock);
}

static bool clear_if_dead(struct collector *collector, const struct address_entry *entry,
                          enum link_length length)
{
    uintptr_t target = entry->values[TARGET];
    struct slot slot;
    if (entry->address % sizeof(void *) != length || !entry->values[TARGET_IS_COLLECTED] ||
        (!marks_is_white(&collector->marks, target) &&
         heap_resolve(collector->heap, target, &slot) && slot_is_block(&slot)))
        return false;
    *(void **)(entry->address - length) = NULL;
    return true;
}

static bool clear_short(void *collector, const struct address_entry *entry)
{
    return clear_if_dead(collector, entry, LINK_SHORT);
}

void weak_links_clear_short(struct collector *collector)
{
    if (!world_failure(collector->world))
        address_map_remove_if(&collector->links, clear_short, collector);
}

static bool clear_rest(void *argument, const struct address_entry *entry)
{
    struct collector *collector = argument;
    return marks_is_white(&collector->marks, entry->address) ||
           clear_if_dead(collector, entry, LINK_LONG);
}

void weak_links_clear_rest(struct collector *collector)
{
    if (world_failure(collector->world))
        return;
    address_map_remove_if(&collector->links, clear_rest, collector);
    collector->has_links = collector->links.count;
}
