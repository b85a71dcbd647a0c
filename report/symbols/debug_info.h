/*
 * Source positions and inlined calls, from DWARF. It keeps its own index of units and functions,
 * because libdw's look-ups need .debug_aranges, which Clang leaves out, and search a whole unit for
 * every address.
 */
#pragma once

#include <elfutils/libdw.h>

#include "report/symbols/stack.h"

struct debug_info *debug_info_open(Dwarf *dwarf);

/* As binary_find_frames. Leaves frames[0] alone where nothing is known. */
size_t debug_info_find_frames(struct debug_info *info, uint64_t address, struct frame *frames,
                              size_t capacity);
