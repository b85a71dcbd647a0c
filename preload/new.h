/* C++'s allocation functions, by their mangled names. An alignment is a size_t, and std::nothrow
 * a pointer. We do not link libstdc++, so whatever needs C++ is left to its own definitions. */
#pragma once

#include "base/bits.h"

/* The four that all other forms are defined by. A program may replace these alone. */
EXPORT void *cxx_new(size_t bytes) __asm__("_Znwm");
EXPORT void *cxx_new_aligned(size_t bytes, size_t alignment) __asm__("_ZnwmSt11align_val_t");
EXPORT void cxx_delete(void *block) __asm__("_ZdlPv");
EXPORT void cxx_delete_aligned(void *block, size_t alignment) __asm__("_ZdlPvSt11align_val_t");

/* And these, which the other forms for arrays are defined by. */
EXPORT void *cxx_new_array(size_t bytes) __asm__("_Znam");
EXPORT void *cxx_new_array_aligned(size_t bytes, size_t alignment) __asm__("_ZnamSt11align_val_t");
EXPORT void cxx_delete_array(void *block) __asm__("_ZdaPv");
EXPORT void cxx_delete_array_aligned(void *block,
                                     size_t alignment) __asm__("_ZdaPvSt11align_val_t");
