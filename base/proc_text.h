/* The text files of /proc and of cgroups: reading one whole, and picking numbers out of it. */
#pragma once

#include "base/array.h"

#include <string.h>

/* All zero is empty. After a read, the items are followed by a zero byte. */
typedef ARRAY_OF(char) proc_text;

/* Replaces the text with the file's. Returns 0 or a negated errno. It opens a descriptor. */
long proc_text_read(proc_text *text, const char *path);

static inline bool proc_text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The list ends with NULL. */
bool proc_text_starts_any(const char *text, const char *const prefixes[]);

/* Parses blanks and then digits, in radix 10 or 16. Returns what follows them, or NULL where there
 * is no digit or the number does not fit. */
const char *proc_text_number(const char *text, unsigned radix, uint64_t *value);

/* What follows the label on the first line that begins with it, or NULL. */
const char *proc_text_line(const char *text, const char *label);

/* The number that follows the label on that line. */
bool proc_text_field(const char *text, const char *label, unsigned radix, uint64_t *value);

/* Visits the hexadecimal number after the marker, on each line that begins with the label. False
 * if such a line has none. */
bool proc_text_each_hex(const char *text, const char *label, const char *marker,
                        void (*visit)(void *argument, uint64_t value), void *argument);

/* Visits the numbered entries of an open directory until visit() returns false. Returns whether
 * it came to the end. */
bool proc_text_each_entry(long directory, bool (*visit)(void *argument, int number),
                          void *argument);
