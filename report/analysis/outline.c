#include "report/analysis/outline.h"

#include <inttypes.h>
#include <string.h>

#include "report/support/lines.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

enum { SUMMARY_NAMES = 4 };

/* Offsets change with each build, and libc's inner names with the machine's debug files. */
static const char *lasting_name(const struct frame *frame)
{
    if (*frame->function && !frame_in_runtime(frame))
        return frame->function;
    if (frame->in_executable)
        return text_from("(executable)");
    const char *name = text_base_name(frame->module);
    const char *suffix = strstr(name, ".so");
    return text_format("(%.*s)", (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name);
}

/* 64-bit FNV-1a of the texts, each followed by a null byte. */
static uint64_t hash_texts(const char *const *texts, size_t count)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0, length = strlen(texts[i]); j <= length; j++)
            hash = (hash ^ (unsigned char)texts[i][j]) * 0x100000001b3;
    return hash;
}

static uint16_t build_of(const struct frame *frame)
{
    bool known = *frame->compiler && !frame_in_runtime(frame);
    return known ? (uint16_t)(hash_texts(&frame->compiler, 1) % UINT16_MAX + 1) : 0;
}

struct outline outline_of(const struct stack *stack, enum naming naming,
                          const struct frame *frames[OUTLINE_NAMES])
{
    struct outline outline = {.has_builds = true};
    const char *seen[OUTLINE_NAMES];
    size_t depth = stack_depth_to_main(stack);
    for (size_t i = 0; i < depth && outline.count < OUTLINE_NAMES; i++) {
        const struct frame *frame = stack->frames[i];
        const char *name = lasting_name(frame), *identity = name;
        if (naming == NAMING_WITHOUT_RUST && lines_after(frame->linkage_name, "_R"))
            name = identity = *frame->bare_name ? frame->bare_name : frame->linkage_name;
        else if (naming == NAMING_WITHOUT_RUST && demangle_has_hash(frame->linkage_name))
            identity = frame->linkage_name;
        bool repeated = false;
        for (size_t j = 0; j < outline.count; j++)
            repeated |= seen[j] == identity;
        if (repeated)
            continue;
        if (frames)
            frames[outline.count] = frame;
        seen[outline.count] = identity;
        outline.builds[outline.count] = build_of(frame);
        outline.names[outline.count++] = name;
    }
    return outline;
}

const char *outline_fingerprint(const struct outline *outline)
{
    return text_format("%016" PRIx64, hash_texts(outline->names, outline->count));
}

const char *outline_fingerprint_of(const struct stack *stack)
{
    struct outline outline = outline_of(stack, NAMING_PLAIN, NULL);
    return outline_fingerprint(&outline);
}

static bool is_rebuilt_part(const struct outline *part, const struct outline *whole)
{
    bool rebuilt = !part->has_builds || !whole->has_builds;
    size_t found = 0;
    for (size_t i = 0; i < whole->count && found < part->count; i++)
        if (part->names[found] == whole->names[i])
            rebuilt |= part->builds[found++] != whole->builds[i];
    return rebuilt && found > 0 && found == part->count;
}

bool outline_is_rebuilt(const struct outline *outline, const struct outline *other)
{
    return is_rebuilt_part(outline, other) || is_rebuilt_part(other, outline);
}

const char *outline_summary(const struct outline *outline)
{
    const char *summary = text_from("");
    for (size_t i = 0; i < outline->count && i < SUMMARY_NAMES; i++)
        summary = text_format("%s%s%s", summary, i ? " < " : "", demangle_brief(outline->names[i]));
    return summary;
}
