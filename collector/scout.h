/* A scout marks beside the program with no barrier, and so costs it only one short stop.
 *
 * It may leave live blocks white, so it sweeps nothing. But garbage cannot come to life, so all of
 * that stays white too. If little does, no cycle is needed. */
#pragma once

#include "collector/cycle.h"

/* The result is `scouted` if it stands for the cycle: there is at most this much garbage, or the
 * world has failed. Otherwise it is all zero. */
struct cycle_result scout_run(struct collector *collector, unsigned threads,
                              size_t tolerated_bytes);
