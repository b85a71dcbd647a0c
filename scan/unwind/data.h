/* A function's unwind data, copied out of its object with every address checked.
 *
 * libunwind follows the lengths and pointers in .eh_frame blindly. It is shown only such copies,
 * which hold no pointer and end in zeros. */
#pragma once

#include "scan/unwind/modules.h"

enum { UNWIND_DATA_BYTES = 64 << 10 };

/* An .eh_frame_hdr without a table, one CIE and one FDE. */
struct unwind_data {
    size_t used_bytes;
    _Alignas(8) uint8_t bytes[UNWIND_DATA_BYTES];
};

/* False if the module has no sound data for the code at the address. */
bool unwind_data_copy(const struct module *module, uintptr_t address, struct unwind_data *copy);
