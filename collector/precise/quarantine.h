/* What happens to memory that objects have left.
 *
 * Normally it is reused or unmapped untouched. Under the preloaded library it is wiped first, or
 * dead objects would keep their malloc blocks. Under TRACEGC_DEBUG_PROTECT or Valgrind its
 * addresses stay out of use for many collections, so that a stale reference cannot become valid
 * again by chance. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { QUARANTINE_MAPPINGS = 64 };

struct quarantined {
    char *start;
    size_t bytes;
    uintptr_t label;
};

struct quarantine {
    bool enabled;
    bool protects;
    bool poisons;
    size_t oldest;
    size_t count;
    size_t bytes;
    struct quarantined ring[QUARANTINE_MAPPINGS];
};

void precise_quarantine_init(struct quarantine *quarantine, unsigned debug_flags);
void precise_quarantine_free(struct quarantine *quarantine);

/* For memory that will take new objects. */
void precise_quarantine_wipe(const struct quarantine *quarantine, void *start, size_t bytes);
/* For memory that will not, but shares its pages with live objects. */
void precise_quarantine_abandon(const struct quarantine *quarantine, void *start, size_t bytes);
/* Takes over whole pages, of which the first `used_bytes` held objects. */
void precise_quarantine_admit(struct quarantine *quarantine, char *start, size_t used_bytes,
                              size_t bytes);

bool precise_quarantine_holds(const struct quarantine *quarantine, uintptr_t address);
