/* Telling whoever watches the process how it goes: its history, its record and its log. */
#pragma once

#include "collector/cycle.h"

/* From the constructor, and in the child of a fork. */
void pulse_start(void);
void pulse_after_fork_in_child(void);

/* Now and then before a slow allocation. */
void pulse_poll(void);

/* In its job, once the statistics have it. */
void pulse_after_cycle(const struct cycle_result *result, uint64_t began_ns);

/* The program has used a condemned block. The site is 0 if the use was seen only afterwards, by a
 * cycle, which holds every lock. */
void pulse_evidence(const struct slot *slot, const char *use, uint32_t use_site);
