/*
 * What identifies a leak from one run to the next: the names of the functions in its stack. It
 * survives a rebuild and moved lines. docs/formats.md gives the rules. Strings are [clean-text].
 */
#pragma once

#include "report/symbols/stack.h"

enum { OUTLINE_NAMES = 12 };

struct outline {
    size_t count;
    const char *names[OUTLINE_NAMES]; /* innermost first */
    bool has_builds;
    uint16_t builds[OUTLINE_NAMES]; /* a hash of how each was compiled */
};

/* A baseline with no `builds` in it names Rust's functions as a C++ demangler leaves them. */
enum naming { NAMING_PLAIN, NAMING_WITHOUT_RUST };

/* `frames`, unless null, gets the frame behind each name. */
struct outline outline_of(const struct stack *stack, enum naming naming,
                          const struct frame *frames[OUTLINE_NAMES]);

const char *outline_fingerprint(const struct outline *outline);
const char *outline_fingerprint_of(const struct stack *stack);

/* Whether other compiler flags can explain how two outlines differ. They drop or restore the frames
 * of tail calls, and without -g of inlined ones. Under the same flags, a stack that differs is
 * another stack. */
bool outline_is_rebuilt(const struct outline *outline, const struct outline *other);

/* One line of its first names. */
const char *outline_summary(const struct outline *outline);
