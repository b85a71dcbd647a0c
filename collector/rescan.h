/* Marking beside the program: rounds that each scan again what it wrote during the one before. */
#pragma once

#include "collector/collector.h"

/* Between two stops of a tracked cycle. Returns when few written pages are left, or their number
 * has stopped shrinking. */
void rescan_beside_program(struct collector *collector, unsigned threads);

/* The first of those rounds alone, where nothing is tracked. */
void rescan_first_round(struct collector *collector, unsigned threads);

/* From a thread of the program that outruns the marker: does a little of its work, if it can. */
bool rescan_assist(struct collector *collector, size_t budget_bytes);
