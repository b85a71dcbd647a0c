#include "report/support/lines.h"

#include <string.h>

#include "report/support/text.h"

const char *lines_next(struct lines *lines)
{
    while (*lines->rest) {
        const char *line = lines->rest + strspn(lines->rest, " \t");
        size_t length = strcspn(line, "\r\n");
        lines->rest = line + length + (line[length] == '\r');
        lines->rest += *lines->rest == '\n';
        lines->number++;
        while (length > 0 && strchr(" \t", line[length - 1]))
            length--;
        if (length > 0 && line[0] != '#')
            return text_from_bytes(line, length);
    }
    return NULL;
}

const char *lines_after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}
