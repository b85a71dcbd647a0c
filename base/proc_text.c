#include "base/proc_text.h"

#include "base/os.h"

#include <dirent.h>

long proc_text_read(proc_text *text, const char *path)
{
    long fd = os_open(path), result;
    if (fd < 0)
        return fd;
    text->count = 0;
    do {
        if (!array_reserve(text, 4 * KIB)) {
            result = -ENOMEM;
            break;
        }
        result = os_call(SYS_read, fd, text->items + text->count, text->capacity - text->count - 1);
        text->count += result > 0 ? (size_t)result : 0;
        text->items[text->count] = '\0';
    } while (result > 0);
    os_close((int)fd);
    return result;
}

bool proc_text_starts_any(const char *text, const char *const prefixes[])
{
    while (*prefixes && !proc_text_starts(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : 16;
}

const char *proc_text_number(const char *text, unsigned radix, uint64_t *value)
{
    while (*text == ' ' || *text == '\t')
        text++;
    if (digit_value(*text) >= radix)
        return NULL;
    uint64_t number = 0;
    for (; digit_value(*text) < radix; text++)
        if (__builtin_mul_overflow(number, radix, &number) ||
            __builtin_add_overflow(number, digit_value(*text), &number))
            return NULL;
    *value = number;
    return text;
}

const char *proc_text_line(const char *text, const char *label)
{
    size_t length = strlen(label);
    while (strncmp(text, label, length) != 0) {
        if (!(text = strchr(text, '\n')))
            return NULL;
        text++;
    }
    return text + length;
}

bool proc_text_field(const char *text, const char *label, unsigned radix, uint64_t *value)
{
    const char *rest = proc_text_line(text, label);
    return rest && proc_text_number(rest, radix, value);
}

bool proc_text_each_hex(const char *text, const char *label, const char *marker,
                        void (*visit)(void *argument, uint64_t value), void *argument)
{
    size_t marker_length = strlen(marker);
    while ((text = proc_text_line(text, label))) {
        const char *end = strchrnul(text, '\n');
        const char *found = memmem(text, (size_t)(end - text), marker, marker_length);
        uint64_t value;
        if (!found || !proc_text_number(found + marker_length, 16, &value))
            return false;
        visit(argument, value);
        text = end;
    }
    return true;
}

bool proc_text_each_entry(long directory, bool (*visit)(void *argument, int number), void *argument)
{
    _Alignas(struct dirent64) char entries[8 * KIB];
    long bytes;
    while ((bytes = os_call(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < bytes;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            uint64_t number;
            if (proc_text_number(entry->d_name, 10, &number) && !visit(argument, (int)number))
                return false;
            at += entry->d_reclen;
        }
    }
    return bytes == 0;
}
