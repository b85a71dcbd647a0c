/* Sweeping: freeing the blocks that are still white, while the program runs. It finds them
 * from marks and states alone, and holds a lock for one span at a time. */
#pragma once

#include "collector/mark/marks.h"

struct swept {
    size_t bytes, blocks;
};

enum sweep_fill {
    FILL_NOTHING,
    FILL_ZEROS,  /* in small blocks, which spares their next owners the scrubbing */
    FILL_POISON, /* so that a use of a block shows */
};

struct swept sweep(struct heap *heap, const struct marks *marks, enum sweep_fill fill,
                   const _Atomic bool *abandoned);

enum { SWEEP_POISON = 0xdb };
