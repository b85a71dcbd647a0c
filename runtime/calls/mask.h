/* Keeping the stop signal out of the program's signal sets. sigfillset() and sigprocmask() see to
 * that themselves; these are for sets filled by other means and for the calls that do not. */
#pragma once

#include "scan/threads/stop.h"

#include <string.h>

#define MASK_BYTES sizeof(uint64_t)
#define MASK_STOP_BIT ((uint64_t)1 << (STOP_SIGNAL - 1))

/* All that the kernel reads of a set. */
static inline uint64_t *mask_word(const sigset_t *set)
{
    return (uint64_t *)set->__val;
}

/* The set itself, which may be NULL, or else a cleaned copy. */
static inline const sigset_t *mask_clean(const sigset_t *set, sigset_t *copy)
{
    if (!set || !(*mask_word(set) & MASK_STOP_BIT))
        return set;
    sigemptyset(copy);
    *mask_word(copy) = *mask_word(set) & ~MASK_STOP_BIT;
    return copy;
}

/* How pselect6 and io_pgetevents take their mask. */
struct mask_reference {
    const sigset_t *set;
    size_t bytes;
};
