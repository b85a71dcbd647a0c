/* Zeroing memory that changes owner. A page that holds only zeros is read but not written, so a
 * block that its last owner barely touched stays sparse. */
#pragma once

#include "base/bits.h"

void zero_range(struct range range);
/* The same, up to the first stretch that holds only zeros. So doing it again costs little. */
void zero_used_start(struct range range);
