#include "report/analysis/suppressions.h"

#include <stdlib.h>
#include <string.h>

#include "report/support/text.h"

typedef ARRAY(struct rule *) rule_list;

bool suppressions_add(struct suppressions *suppressions, const char *text, struct failure *failure)
{
    struct lines lines = {.rest = text};
    for (const char *line; (line = lines_next(&lines));) {
        struct rule rule = {.pattern = lines_after(line, "leak:")};
        if (!rule.pattern && strcmp(line, "{") != 0)
            return failure_set(failure, "line %zu: expected leak:PATTERN or {, found \"%.80s\"",
                               lines.number, line);
        if (!rule.pattern && !valgrind_rule_read(&lines, &rule.pattern, &rule.valgrind, failure))
            return false;
        if (*line != '{' || rule.valgrind)
            ARRAY_APPEND(suppressions->rules, rule);
    }
    return true;
}

struct suppressions suppressions_borrow(const struct suppressions *lender)
{
    struct suppressions copy = {.borrowed = true};
    for (size_t i = 0; i < lender->rules.count; i++)
        ARRAY_APPEND(copy.rules, (struct rule){lender->rules.items[i].pattern,
                                               .valgrind = lender->rules.items[i].valgrind});
    return copy;
}

void suppressions_free(struct suppressions *suppressions)
{
    for (size_t i = 0; !suppressions->borrowed && i < suppressions->rules.count; i++)
        free(suppressions->rules.items[i].valgrind);
    for (size_t i = 0; i < suppressions->candidates.values.count; i++)
        free(((rule_list *)suppressions->candidates.values.items[i])->items);
    table_free(&suppressions->candidates);
    free(suppressions->rules.items);
}

const char *suppressions_label(const struct rule *rule)
{
    return text_format(rule->valgrind ? "{%s}" : "leak:%s", rule->pattern);
}

/* Each literal piece takes its first match and is never retried, so `a$` misses "aba". That is
 * LeakSanitizer's behaviour, and a file must hide the same leaks under both tools. */
bool suppressions_pattern_matches(const char *pattern, const char *subject)
{
    if (!*subject)
        return false;
    bool anchored = *pattern == '^';
    bool after_star = false;
    for (pattern += anchored; *pattern && *pattern != '$'; anchored = false) {
        size_t length = strcspn(pattern, "*$");
        after_star = length == 0;
        if (after_star) {
            pattern++;
            continue;
        }
        const char *found = memmem(subject, strlen(subject), pattern, length);
        if (!found || (anchored && found != subject))
            return false;
        subject = found + length;
        pattern += length;
    }
    return !*pattern || !*subject || after_star;
}

/* Stacks are many and names are few, so each name meets each rule only once. */
static const rule_list *candidates_for(struct suppressions *suppressions, const char *name)
{
    bool added;
    rule_list *list =
        table_get(&suppressions->candidates, &name, sizeof name, sizeof *list, &added);
    for (size_t i = 0; added && i < suppressions->rules.count; i++) {
        struct rule *rule = &suppressions->rules.items[i];
        if (rule->valgrind ? valgrind_rule_may_match(rule->valgrind, name)
                           : suppressions_pattern_matches(rule->pattern, name))
            ARRAY_APPEND(*list, rule);
    }
    return list;
}

struct rule *suppressions_match(struct suppressions *suppressions, const struct stack *stack,
                                bool indirect)
{
    for (size_t depth = 0; depth < stack->count; depth++) {
        const struct frame *frame = stack->frames[depth];
        const char *module = *frame->module ? frame->module : "<unknown module>";
        const char *names[] = {module, frame->function, frame->file, frame->linkage_name,
                               frame_module_file(frame)};
        for (size_t i = 0, count = sizeof names / sizeof *names; i < count; i++) {
            const rule_list *list = candidates_for(suppressions, names[i]);
            for (size_t j = 0; j < list->count; j++) {
                struct rule *rule = list->items[j];
                /* LeakSanitizer does not follow links. */
                if (rule->valgrind ? valgrind_rule_matches(rule->valgrind, stack, indirect)
                                   : i + 1 < count)
                    return rule;
            }
        }
    }
    return NULL;
}

void suppressions_write(FILE *stream, const struct profile *lost)
{
    struct table written = {0};
    for (size_t i = 0; i < lost->groups.count; i++) {
        char *rule = valgrind_rule_for(lost->groups.items[i]->stack);
        bool added;
        table_get(&written, rule, strlen(rule), 0, &added);
        if (added)
            fputs(rule, stream);
        free(rule);
    }
    table_free(&written);
}
