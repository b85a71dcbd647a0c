/* The loops around the place where a walk begins: their counters, and the bounds on those.
 *
 * A loop that tests its counter before each access may be far from its block for now. So each
 * address that moves is also taken where a counter meets a bound, and one step before. */
#pragma once

#include "scan/code/sum.h"

void loop_begin(uintptr_t start);

void loop_see_assignment(struct place place, const struct sum *value, uintptr_t pc);
void loop_see_comparison(const struct sum *a, const struct sum *b, size_t bytes, uintptr_t pc);
void loop_see_jump(uintptr_t from, uintptr_t to);

/* After the walk. */
void loop_each_at_bounds(const struct sum *addresses, size_t count,
                         void (*visit)(const struct sum *address));
