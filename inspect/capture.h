/* The calling thread's stack as a site, without the library's own frames.
 *
 * It takes under 2 KiB of stack, keeps errno and needs no frame pointers. Capture before
 * allocating, so that these frames never hold the new block's address. */
#pragma once

#include "inspect/sites.h"

/* A caller's registers, as they are at its call. */
struct caller {
    uintptr_t pc, sp, fp;
};

/* The caller of the function that this is written in. */
#define THE_CALLER \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
                     *(const uintptr_t *)__builtin_frame_address(0)})

site_id capture_site(const struct caller *caller);

/* The same, for use on every allocation: it spends memory so that a stack which it has met before
 * costs one comparison for each frame. */
site_id capture_site_often(const struct caller *caller);

/* Whether the address is in the part of this thread's stack that walks have been through. */
bool capture_is_on_stack(uintptr_t address);

/* After a library was closed. */
void capture_forget_trails(void);
