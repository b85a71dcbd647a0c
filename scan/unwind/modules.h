/* The executable and the shared objects, remembered from first sight until the process ends, so
 * that a stack can still be named after dlclose().
 *
 * Nothing here takes a lock, the loader's included. */
#pragma once

#include "base/bits.h"

enum { MODULE_MAX_BUILD_ID_BYTES = 32 };

/* What tells an object from another that is later loaded in its place. */
struct module_identity {
    struct range range;
    uintptr_t bias;
    uint64_t name_hash, build_id_bytes;
    uint8_t build_id[MODULE_MAX_BUILD_ID_BYTES];
};

struct module {
    struct module_identity identity;
    uint32_t id;            /* not 0 */
    uintptr_t unwind_index; /* .eh_frame_hdr, while it is loaded, or 0 */
    char path[];            /* empty for the executable */
};

/* The object that is loaded at the address now, or NULL. */
const struct module *modules_at(uintptr_t address);

/* Visits every object that modules_at() has returned. */
void modules_each(void (*visit)(void *argument, const struct module *), void *argument);

bool module_is_loaded(const struct module *module);

/* Where ld.so lies. */
struct range modules_loader_range(void);
