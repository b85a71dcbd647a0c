/* Functions that the executable defines without exporting them, as it does LeakSanitizer's hooks
 * when nothing that it was linked with refers to them. */
#pragma once

#include "base/bits.h"

/* Reads the executable's file. 0 if it is stripped, or has no such global function. */
uintptr_t program_symbols_find(const char *name);
