/* Weak links: words of the program that are set to NULL when a block is found unreachable.
 *
 * [links-clear-in-the-stop] A link is cleared in the very stop that ends marking. Whatever the
 * program read from it before then is in a root or on a written page, and so is marked. Reading
 * therefore needs no barrier. A clone cannot see such a read, so none marks while there are links.
 *
 * The functions for the program take collector->roots_lock. */
#pragma once

#include "collector/collector.h"

/* A long link is cleared only once no finalizer can revive its target. A word may be both. */
enum link_length { LINK_SHORT, LINK_LONG };
enum link_result { LINK_DONE, LINK_EXISTED, LINK_NO_MEMORY, LINK_NOT_FOUND };

static inline bool weak_link_is_aligned(void **link)
{
    return link && (uintptr_t)link % sizeof *link == 0;
}

/* These need aligned links. One that existed takes the new target. */
enum link_result weak_link_add(struct collector *collector, void **link, enum link_length length,
                               uintptr_t target);
enum link_result weak_link_move(struct collector *collector, void **link, enum link_length length,
                                void **new_link);
enum link_result weak_link_remove(struct collector *collector, void **link,
                                  enum link_length length);
/* Removes the links that lie in a block which is being freed. */
void weak_links_remove_within(struct collector *collector, struct range block);

/* In a stop, with nothing grey: clears and removes the short links whose targets are white. */
void weak_links_clear_short(struct collector *collector);
/* The same for long links, once marking is over. It also removes those that lie in white blocks. */
void weak_links_clear_rest(struct collector *collector);
