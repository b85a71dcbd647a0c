#include "report/support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/table.h"

static struct table texts;

static bool is_showable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool changes_layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return !control && !changes_layout && !surrogate && code <= 0x10ffff;
}

/* The length of the character that starts here, or 0 if it must be escaped. */
static size_t showable_length(const unsigned char *bytes, size_t count)
{
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return is_showable(bytes[0]);
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > count)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= least_code[length] && is_showable(code) ? length : 0;
}

const char *text_from_bytes(const void *bytes, size_t count)
{
    const unsigned char *from = bytes;
    char *clean = memory_zeroed(count + 1, sizeof "\\xNN");
    size_t used = 0;
    for (size_t i = 0; i < count;) {
        size_t length = showable_length(from + i, count - i);
        if (length == 0)
            used += (size_t)sprintf(clean + used, "\\x%02x", from[i++]);
        for (; length > 0; length--)
            clean[used++] = (char)from[i++];
    }
    char *text = memcpy(table_get(&texts, clean, used, used + 1, NULL), clean, used);
    free(clean);
    return text;
}

const char *text_from(const char *string)
{
    return text_from_bytes(string, string ? strlen(string) : 0);
}

const char *text_format_list(const char *format, va_list arguments)
{
    char *raw;
    int length = vasprintf(&raw, format, arguments);
    const char *text = text_from(memory_checked(length < 0 ? NULL : raw));
    free(raw);
    return text;
}

const char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *text_hex(const void *bytes, size_t count)
{
    char *digits = memory_zeroed(count + 1, 2);
    for (size_t i = 0; i < count; i++)
        sprintf(digits + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
    const char *text = text_from(digits);
    free(digits);
    return text;
}

const char *text_number(uint64_t number)
{
    char digits[32];
    size_t start = sizeof digits;
    for (int place = 0; place == 0 || number > 0; place++, number /= 10) {
        if (place > 0 && place % 3 == 0)
            digits[--start] = ',';
        digits[--start] = (char)('0' + number % 10);
    }
    return text_from_bytes(digits + start, sizeof digits - start);
}

const char *text_count(uint64_t number, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return text_format("%s %s%s", text_number(number), noun, number == 1 ? "" : plural);
}

const char *text_size(uint64_t bytes)
{
    if (bytes < 1024)
        return text_format("%" PRIu64 " B", bytes);
    double scaled = (double)bytes / 1024;
    const char *prefix = "KMGTPE";
    for (; scaled >= 1024; prefix++)
        scaled /= 1024;
    return text_format("%.1f %ciB", scaled, *prefix);
}

const char *text_duration(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double scaled = (double)ns;
    size_t unit = 0;
    for (; scaled >= 999.5 && unit < 3; unit++)
        scaled /= 1000;
    return text_format(scaled < 999.5 ? "%.3g %s" : "%.0f %s", scaled, units[unit]);
}

const char *text_shortened(const char *text, size_t bytes)
{
    if (strlen(text) <= bytes)
        return text;
    while (((unsigned char)text[bytes] & 0xc0) == 0x80)
        bytes--;
    return text_format("%.*s...", (int)bytes, text);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
