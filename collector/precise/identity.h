/* A number attached to an object, which follows it when it moves and goes when it dies. This is
 * how objects without a header get stable hashes, and how the verifier knows their bounds. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

struct identities {
    struct table table;
    size_t settled;
    uint64_t issued; /* how many numbers were ever set */
};

void precise_identities_init(struct identities *identities);
/* Returns 0 for an object that has no number. */
uint64_t precise_identities_get(const struct identities *identities, uintptr_t address);
bool precise_identities_set(struct identities *identities, uintptr_t address, uint64_t number);
/* Call when a collection has reached all that it will. */
void precise_identities_follow(struct precise_heap *heap, struct identities *identities);
