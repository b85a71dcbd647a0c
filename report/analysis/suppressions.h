/* LeakSanitizer's suppression rules, read and matched as it does. All zero is an empty set. */
#pragma once

#include "report/snapshot/snapshot.h"

struct rule {
    const char *pattern; /* [clean-text] */
    struct amount matched;
};

struct suppressions {
    ARRAY(struct rule) rules;
};

/* Adds the rules in a file's text. */
bool suppressions_add(struct suppressions *suppressions, const char *text, struct failure *failure);
void suppressions_free(struct suppressions *suppressions);

/* The first rule that matches a module, function or file in the stack, or null. */
struct rule *suppressions_match(const struct suppressions *suppressions, const struct stack *stack);

/* A pattern matches a substring. `*` is any run, and `^` and `$` anchor the ends. */
bool suppressions_pattern_matches(const char *pattern, const char *subject);
