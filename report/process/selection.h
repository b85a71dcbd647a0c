/* Which processes count under `check`. All zero counts every one. */
#pragma once

#include <stdbool.h>

#include "report/support/memory.h"

enum children {
    CHILDREN_ALL,
    CHILDREN_EXITED, /* not those that a signal ends, as it does a death test */
    CHILDREN_NONE,
};

typedef ARRAY(const char *) program_patterns;

struct selection {
    enum children children;
    program_patterns only; /* shell patterns: for a program's path if they have a slash, */
    program_patterns skip; /* and otherwise for its name */
};

/* The flag that leaves a process out, or null if it counts. A script has two names: the one that
 * it was `started_as`, and its interpreter. `executable` may be null. */
const char *selection_excuse(const struct selection *selection, bool is_child,
                             const char *started_as, const char *executable);
