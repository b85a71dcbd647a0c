/* Spare address space, held between cycles. A cycle needs some, most of all when the program has
 * used up its own. Only whoever runs a cycle calls these. */
#pragma once

#include "collector/heap/heap.h"

/* Enough for a cycle on this heap once it has grown so much. Ends [growth-barred]. */
void spare_hold(struct heap *heap, size_t growth_bytes);

/* Gives it up. The heap would grow into it, never to give it back, and so is barred from growing if
 * address space is limited. That suits only a cycle that the program waits for. */
void spare_lend(struct heap *heap);

/* In the child of a fork in a signal handler, which can inherit the bar without the cycle. */
void spare_after_fork(struct heap *heap);
