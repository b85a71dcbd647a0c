/*
 * Rules that hide leaks, in LeakSanitizer's form or Valgrind's. A file may mix the two. All zero is
 * an empty set.
 */
#pragma once

#include "report/analysis/profile.h"
#include "report/analysis/valgrind_rule.h"

struct rule {
    const char *pattern;            /* [clean-text]; of a Valgrind rule, its name */
    struct valgrind_rule *valgrind; /* null for LeakSanitizer's */
    struct amount matched;
};

struct suppressions {
    ARRAY(struct rule) rules;
    struct table candidates; /* a name in a frame, to the rules that it may set off */
    bool borrowed;
};

/* Adds the rules in a file's text. Add all before the first match. */
bool suppressions_add(struct suppressions *suppressions, const char *text, struct failure *failure);
void suppressions_free(struct suppressions *suppressions);

/* The same rules with counts of their own. The lender must outlast them. */
struct suppressions suppressions_borrow(const struct suppressions *lender);

/* A rule in Valgrind's form, which is the narrower, for each stack of a sorted profile. */
void suppressions_write(FILE *stream, const struct profile *lost);

/* A rule that hides a directly or indirectly lost block from that stack, or null. */
struct rule *suppressions_match(struct suppressions *suppressions, const struct stack *stack,
                                bool indirect);

/* As its file has it: leak:PATTERN, or a name in braces. */
const char *suppressions_label(const struct rule *rule);

/* LeakSanitizer's pattern matches a substring. `*` is any run, and `^` and `$` anchor the ends. */
bool suppressions_pattern_matches(const char *pattern, const char *subject);
