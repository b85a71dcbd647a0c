#include "report/analysis/valgrind_rule.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/memory.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

/* Valgrind writes no more than the first, and a set of steps must fit in a word. */
enum { WRITTEN_STEPS = 24, MAX_STEPS = 63 };

enum step_kind { STEP_FUNCTION, STEP_MODULE, STEP_SOURCE, STEP_ANY_FRAMES };

struct frame_pattern {
    enum step_kind kind;
    const char *glob;
    unsigned long line; /* of STEP_SOURCE; 0 for any */
    bool fits_allocator;
};

struct valgrind_rule {
    bool hides_direct;
    const char *key; /* the most telling glob */
    size_t count;
    struct frame_pattern steps[MAX_STEPS];
};

static bool fits(const char *glob, const char *name)
{
    return *name && fnmatch(glob, name, 0) == 0;
}

static bool fits_allocator(const char *glob)
{
    static const char *const names[] = {"malloc",
                                        "calloc",
                                        "realloc",
                                        "reallocarray",
                                        "memalign",
                                        "posix_memalign",
                                        "aligned_alloc",
                                        "valloc",
                                        "_Znwm",
                                        "_Znam",
                                        "_ZnwmRKSt9nothrow_t",
                                        "_ZnamRKSt9nothrow_t",
                                        "_ZnwmSt11align_val_t",
                                        "_ZnamSt11align_val_t",
                                        "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                        "_ZnamSt11align_val_tRKSt9nothrow_t"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (fits(glob, names[i]))
            return true;
    return false;
}

/* Only * and ? are special to Valgrind. */
static const char *glob_of(const char *pattern, size_t length)
{
    char *glob = memory_zeroed(length + 1, 2), *end = glob;
    for (size_t i = 0; i < length; i++) {
        if (strchr("[\\", pattern[i]))
            *end++ = '\\';
        *end++ = pattern[i];
    }
    const char *text = text_from(glob);
    free(glob);
    return text;
}

static bool parse_step(struct frame_pattern *step, const char *line)
{
    const char *pattern;
    if ((pattern = lines_after(line, "fun:"))) {
        pattern = demangle_strip(strcmp(pattern, "(below main)") ? pattern : "__libc_start_*");
        *step = (struct frame_pattern){STEP_FUNCTION, .glob = glob_of(pattern, strlen(pattern))};
        step->fits_allocator = fits_allocator(step->glob);
    } else if ((pattern = lines_after(line, "obj:"))) {
        *step = (struct frame_pattern){STEP_MODULE, .glob = glob_of(pattern, strlen(pattern))};
        step->fits_allocator = strstr(pattern, "vgpreload") || strcmp(pattern, "*") == 0;
    } else if ((pattern = lines_after(line, "src:"))) {
        const char *colon = strchrnul(pattern, ':');
        *step = (struct frame_pattern){STEP_SOURCE, glob_of(pattern, (size_t)(colon - pattern)),
                                       .line = *colon ? strtoul(colon + 1, NULL, 10) : 0};
        step->fits_allocator = strstr(pattern, "vg_replace_malloc");
    } else {
        *step = (struct frame_pattern){.kind = STEP_ANY_FRAMES};
        return strcmp(line, "...") == 0;
    }
    return true;
}

static bool stands_for_any_name(const char *glob)
{
    return strcmp(glob, "UnknownInlinedFun") == 0 || !glob[strspn(glob, "*?")];
}

static const char *key_of(const struct valgrind_rule *rule)
{
    const char *key = "*";
    for (const struct frame_pattern *step = rule->steps; step < rule->steps + rule->count; step++)
        if (step->glob && !step->fits_allocator && !stands_for_any_name(step->glob) &&
            strlen(step->glob) >= strlen(key))
            key = step->glob;
    return key;
}

/* What Valgrind calls possibly lost is reachable here, so only two of its kinds are lost. */
static bool take_kinds(struct valgrind_rule *rule, const char *kinds)
{
    rule->hides_direct = strstr(kinds, "definite") || strstr(kinds, "all");
    return rule->hides_direct || strstr(kinds, "indirect");
}

bool valgrind_rule_read(struct lines *lines, const char **name, struct valgrind_rule **rule,
                        struct failure *failure)
{
    size_t first_line = lines->number;
    struct valgrind_rule read = {.hides_direct = true};
    *rule = NULL;
    *name = lines_next(lines);
    const char *tool = lines_next(lines), *line, *kinds;
    const char *error = tool ? strchr(tool, ':') : NULL;
    if (!error)
        return failure_set(
            failure, "line %zu: a block needs a name, and then such as Memcheck:Leak", first_line);
    bool is_leak = strstr(tool, "Memcheck") && strcmp(error, ":Leak") == 0, wanted = is_leak;
    while ((line = lines_next(lines)) && strcmp(line, "}") != 0 && strcmp(line, "{") != 0) {
        if (!is_leak)
            continue;
        if ((kinds = lines_after(line, "match-leak-kinds:")))
            wanted = take_kinds(&read, kinds);
        else if (read.count == MAX_STEPS)
            return failure_set(failure, "line %zu: a block may have up to %d frames", lines->number,
                               MAX_STEPS);
        else if (!parse_step(&read.steps[read.count++], line))
            return failure_set(failure,
                               "line %zu: expected fun:, obj:, src: or ..., found \"%.80s\"",
                               lines->number, line);
    }
    if (!line || *line == '{')
        return failure_set(failure, "line %zu: this block is never closed", first_line);
    if (is_leak && read.count == 0)
        return failure_set(failure, "line %zu: this block has no frame", first_line);
    if (wanted) {
        read.key = key_of(&read);
        *rule = memcpy(memory_zeroed(1, sizeof read), &read, sizeof read);
    }
    return true;
}

bool valgrind_rule_may_match(const struct valgrind_rule *rule, const char *name)
{
    return fits(rule->key, name) || fits(rule->key, text_base_name(name)) ||
           strcmp(rule->key, "*") == 0;
}

static bool step_matches(const struct frame_pattern *step, const struct frame *frame)
{
    switch (step->kind) {
    case STEP_FUNCTION:
        return fits(step->glob, *frame->function ? frame->function : "???") ||
               fits(step->glob, frame->linkage_name) ||
               (frame->inlined && fits(step->glob, "UnknownInlinedFun"));
    case STEP_MODULE:
        return fits(step->glob, *frame->module ? frame->module : "???") ||
               fits(step->glob, frame_module_file(frame));
    case STEP_SOURCE:
        return fits(step->glob, text_base_name(frame->file)) &&
               (step->line == 0 || step->line == frame->line);
    default:
        return false;
    }
}

/* Bit i of a set says that the first i steps can match the frames so far. `...` may match none. */
static uint64_t past_ellipses(const struct valgrind_rule *rule, uint64_t set)
{
    for (size_t i = 0; i < rule->count; i++)
        if ((set >> i & 1) && rule->steps[i].kind == STEP_ANY_FRAMES)
            set |= (uint64_t)2 << i;
    return set;
}

/* Valgrind may show two frames there, as in memalign under posix_memalign. */
static uint64_t past_allocator(const struct valgrind_rule *rule)
{
    uint64_t set = 0;
    for (size_t i = 0; i < rule->count; i++) {
        const struct frame_pattern *step = &rule->steps[i];
        if (step->kind == STEP_ANY_FRAMES)
            set |= (uint64_t)1 << i;
        else if (step->fits_allocator && !(i > 0 && rule->steps[i - 1].glob && *step->glob == '*'))
            set |= (uint64_t)2 << i;
        else
            break;
    }
    return past_ellipses(rule, set);
}

static bool is_allocator(const struct frame *frame)
{
    return frame_in_runtime(frame) && fits_allocator(frame->linkage_name);
}

bool valgrind_rule_matches(const struct valgrind_rule *rule, const struct stack *stack,
                           bool indirect)
{
    uint64_t set = indirect || rule->hides_direct ? past_allocator(rule) : 0;
    for (size_t depth = 0; set && !(set >> rule->count) && depth < stack->count; depth++) {
        const struct frame *frame = stack->frames[depth];
        uint64_t next = frame->inlined || is_allocator(frame) ? set : 0;
        for (size_t i = 0; i < rule->count; i++) {
            if ((set >> i & 1) && rule->steps[i].kind == STEP_ANY_FRAMES)
                next |= (uint64_t)1 << i;
            else if ((set >> i & 1) && step_matches(&rule->steps[i], frame))
                next |= (uint64_t)2 << i;
        }
        set = past_ellipses(rule, next);
    }
    return set >> rule->count;
}

/* The hash that ends a name of Rust's changes from build to build. */
static void put_function(FILE *stream, const char *name)
{
    int length = (int)strlen(name), hash_bytes = sizeof "0123456789abcdefE" - 1;
    bool hashed = demangle_has_hash(name);
    fprintf(stream, "   fun:%.*s%s\n", hashed ? length - hash_bytes : length, name,
            hashed ? "*" : "");
}

char *valgrind_rule_for(const struct stack *stack)
{
    char *text;
    size_t length, steps = 1, depth = stack_depth_to_main(stack);
    FILE *stream = memory_checked(open_memstream(&text, &length));
    fprintf(stream, "{\n   leak in %s\n   Memcheck:Leak\n   match-leak-kinds: definite,indirect\n",
            demangle_brief(frame_name(stack->frames[stack_first_own_frame(stack)])));
    fputs("   fun:*\n", stream);
    for (size_t i = 0; i < depth && steps < WRITTEN_STEPS; i++) {
        const struct frame *frame = stack->frames[i];
        /* The names inside libc depend on the machine's debug files. */
        bool in_runtime = frame_in_runtime(frame);
        if (is_allocator(frame) || (in_runtime && frame->inlined))
            continue;
        steps++;
        if (in_runtime)
            fprintf(stream, "   obj:*/%s*\n", text_base_name(frame->module));
        else if (*frame->function)
            put_function(stream, *frame->linkage_name ? frame->linkage_name : frame->function);
        else
            fprintf(stream, "   obj:*%s\n", text_base_name(frame_module_file(frame)));
    }
    fputs("}\n", stream);
    fclose(stream);
    return memory_checked(text);
}
