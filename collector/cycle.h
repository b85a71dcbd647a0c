/* One cycle. collector/policy/ says when and by which method, and runtime/schedule.c runs it. */
#pragma once

#include "collector/collector.h"
#include "collector/policy/method.h"
#include "collector/sweep.h"

struct cycle_result {
    reason failure; /* then nothing was reclaimed */
    enum marking marking;
    size_t judged_bytes; /* all that was allocated as marking began, shelved or not; or 0 */
    struct swept swept;
    size_t shelvable_bytes; /* with a shelf: the lost blocks that are to go there */
    size_t scanned_bytes;
    uint64_t longest_stop_ns;
    bool scouted; /* it needed no barrier, and swept nothing: collector/scout.h */
};

/* The world's failure must be clear. Setting it from another thread cuts the cycle short. */
struct cycle_result cycle_run(struct collector *collector, struct cycle_plan plan);
