/* The buffers in the frames of a thread that exits or asks. A buffer lies over the dead frames of
 * earlier calls and is seldom filled, so the words that those left would hide their leaks.
 *
 * A word is taken for such a leftover only if the frame had no plain way to store it:
 *  - the block is older than the frame, and of the same thread, going by its allocation stack;
 *  - the function's code stores no word through a pointer, and never names that place;
 *  - the place is far enough above any whose address it takes to be no field of a structure. */
#pragma once

#include "inspect/frames.h"
#include "inspect/sites.h"

struct buffer {
    struct range words;
    struct range function;
    uintptr_t outermost_call; /* of its thread */
};

typedef ARRAY_OF(struct buffer) buffer_list;

/* In address order. Only x86-64's code is understood, so elsewhere there are none. */
void buffers_find(buffer_list *buffers, const struct stopped_thread *thread);

/* Whether the buffer can have been given a block from that site while its frame was alive. */
bool buffers_may_hold(const struct buffer *buffer, site_id site);
