/* A second marker, as simple as one can be, to check the first. It tries every byte offset of every
 * root and scanned block, and asks the heap itself. Use it in a stop or in the clone. */
#pragma once

#include "base/array.h"
#include "collector/mark/marks.h"

struct verifier {
    struct heap *heap;
    struct world *world;
    uint8_t *seen; /* a bit for each granule of the heap */
    void *buffer;
    ARRAY_OF(struct range) reached; /* every block reached, in the order found */
    size_t scanned;                 /* how many of those */
    bool takes_whole_words;         /* once the roots are done, under [whole-words] */
};

/* The kept blocks are its first roots. Exhausted memory is the world's failure. */
void verifier_begin(struct verifier *verifier, struct heap *heap, struct world *world);
void verifier_add_root(void *verifier, const struct root *root);

/* Finishes marking. Returns the first block reached that is white in `marks`, or 0. */
uintptr_t verifier_find_lost(struct verifier *verifier, const struct marks *marks);
void verifier_end(struct verifier *verifier);
