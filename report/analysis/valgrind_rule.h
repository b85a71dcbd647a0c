/*
 * One block of a Valgrind suppression file: patterns for the innermost frames, in order.
 *
 * Valgrind's stacks begin in the allocation function and ours at its caller, so a rule may begin
 * with any allocation function, whichever was called. A rule may name inlined frames or leave them
 * out, as Valgrind does with and without --read-inline-info.
 */
#pragma once

#include <stdio.h>

#include "report/support/lines.h"
#include "report/support/message.h"
#include "report/symbols/stack.h"

struct valgrind_rule;

/* Reads what follows an opening brace. Leaves `*rule`, which the caller frees, null for a block
 * that is about something other than lost memory. */
bool valgrind_rule_read(struct lines *lines, const char **name, struct valgrind_rule **rule,
                        struct failure *failure);

/* A quick test: a rule matches only stacks in which this holds for some name of some frame. */
bool valgrind_rule_may_match(const struct valgrind_rule *rule, const char *name);

bool valgrind_rule_matches(const struct valgrind_rule *rule, const struct stack *stack,
                           bool indirect);

/* The text of a rule for that stack, for the caller to free. */
char *valgrind_rule_for(const struct stack *stack);
