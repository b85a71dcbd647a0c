/* The memory of precise heaps, as tracegc_note_space() announces it. */
#pragma once

#include "base/array.h"
#include "format/snapshot_encoder.h"

struct space {
    struct range range;
    uintptr_t heap;
};

typedef ARRAY_OF(struct space) space_list;

/* These need inspect_lock. In a snapshot, a heap's id is its address. */

/* Appends the spaces, in address order. */
void spaces_list(space_list *list);
void spaces_describe_heaps(struct snapshot_encoder *encoder);
