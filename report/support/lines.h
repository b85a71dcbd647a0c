/* The lines of a text as people write it: any line end, blanks around, and # for a comment. */
#pragma once

#include <stddef.h>

struct lines {
    const char *rest;
    size_t number; /* of the latest line, from 1 */
};

/* The next line that says something, trimmed, as [clean-text]; or null at the end. */
const char *lines_next(struct lines *lines);

/* What follows a prefix of the line, or null if it has no such prefix. */
const char *lines_after(const char *line, const char *prefix);
