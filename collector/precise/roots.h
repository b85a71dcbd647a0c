/* The slots that a collection starts from: scoped locals, globals, the root callback's, and for a
 * young collection those that the write barrier has remembered. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

struct roots {
    struct table globals;
    struct table remembered;    /* keyed by the slot's address */
    bool remembered_is_partial; /* a slot was lost for want of memory: collect everything next */
};

void precise_roots_init(struct roots *roots);
void precise_roots_free(struct roots *roots);

void precise_roots_visit(struct precise_heap *heap);
void precise_roots_visit_remembered(struct precise_heap *heap);
void precise_roots_forget_remembered(struct roots *roots);
