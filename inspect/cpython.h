/* What a search for leaks must know of CPython, once its objects come from malloc. */
#pragma once

#include "collector/collector.h"

/* Before main(). A free-threaded build has only its own allocator, and would die of the switch that
 * unpools the others. So there the switch is taken out of the environment. */
void cpython_withdraw_switch(void);

/* In a stop, after marking. 3.12 and 3.13 make interned strings immortal, and at exit drop the
 * table that holds them. They are meant to stay, so they become kept blocks, and go to the marker.
 */
void cpython_keep_immortal_strings(struct collector *collector);
