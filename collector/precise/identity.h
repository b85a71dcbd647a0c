/* Numbers attached to objects, which follow them when they move and go when they die. This is how
 * objects without a header get stable hashes and external bytes, and how the verifier knows their
 * bounds. Everything here needs the heap's lock. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

struct identities {
    struct table hashes;
    uint64_t hashes_issued;
    struct table externals;
    struct table sizes; /* of every object, under TRACEGC_DEBUG_VERIFY */
};

void precise_identities_init(struct identities *identities);
void precise_identities_free(struct identities *identities);

/* Returns 0 if no object begins at `address`. */
size_t precise_identities_size(const struct identities *identities, uintptr_t address);
bool precise_identities_set_size(struct identities *identities, uintptr_t address, size_t bytes);

/* Call before finalizers bring objects back, since they will free what those hold. */
void precise_identities_follow_externals(struct precise_heap *heap);
/* Call for the rest when a collection has reached all that it will. */
void precise_identities_follow(struct precise_heap *heap);
