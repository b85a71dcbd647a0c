/* How glibc disguises the pointers in a jmp_buf and in its own tables: it mixes in a secret, and
 * rotates. Where it keeps the secret and how far it rotates change between releases, so both are
 * derived from what _setjmp() does to a known stack pointer. */
#pragma once

#include "base/bits.h"

#include <setjmp.h>

struct mangling {
    uintptr_t guard;
    uint8_t rotation; /* to the left */
    bool is_known;
};

/* Not known if no word that save() stores is its stack pointer in such a disguise. */
struct mangling mangling_derive(int (*save)(jmp_buf));

/* That of _setjmp(). The first call must be made on a thread of the program. */
struct mangling mangling_of_glibc(void);

static inline uintptr_t mangling_apply(struct mangling mangling, uintptr_t address)
{
    uintptr_t word = address ^ mangling.guard;
    return word << mangling.rotation | word >> (-mangling.rotation & 63);
}

static inline uintptr_t mangling_undo(struct mangling mangling, uintptr_t word)
{
    return (word >> mangling.rotation | word << (-mangling.rotation & 63)) ^ mangling.guard;
}

/* Which 16-bit quarter of a mangled word is the same for every address below 2^47. */
static inline unsigned mangling_steady_quarter(struct mangling mangling)
{
    return (mangling.rotation / 16 + 3) % 4;
}
