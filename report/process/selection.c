#include "report/process/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "report/support/text.h"

static bool is_listed(const program_patterns *patterns, const char *path)
{
    for (size_t i = 0; path && i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (fnmatch(pattern, strchr(pattern, '/') ? path : text_base_name(path), 0) == 0)
            return true;
    }
    return false;
}

const char *selection_excuse(const struct selection *selection, bool is_child,
                             const char *started_as, const char *executable)
{
    if (is_child && selection->children == CHILDREN_NONE)
        return "--children none";
    if (is_listed(&selection->skip, started_as) || is_listed(&selection->skip, executable))
        return "--skip";
    bool chosen =
        is_listed(&selection->only, started_as) || is_listed(&selection->only, executable);
    return chosen || selection->only.count == 0 ? NULL : "--only";
}
