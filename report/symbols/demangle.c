#include "report/symbols/demangle.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/lines.h"
#include "report/support/memory.h"
#include "report/support/text.h"

/* From libiberty, whose header each system keeps in another place. */
enum { DMGL_PARAMS = 1 << 0, DMGL_AUTO = 1 << 8 };
char *cplus_demangle(const char *mangled, int options);

const char *demangle_strip(const char *name)
{
    static const char *const suffixes[] = {".constprop.", ".isra.", ".part.", ".lto_priv.",
                                           ".llvm.",      ".cold",  "@"};
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name && (size_t)(suffix - name) < length)
            length = (size_t)(suffix - name);
    }
    return text_from_bytes(name, length);
}

const char *demangle(const char *name)
{
    const char *bare = demangle_strip(name);
    char *readable = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS);
    const char *text = readable ? text_from(readable) : bare;
    free(readable);
    return text;
}

bool demangle_has_hash(const char *name)
{
    return fnmatch("_ZN*17h????????????????E", name, 0) == 0;
}

const char *demangle_finish_rust(const char *name)
{
    enum { HASH_DIGITS = 16, LONGEST_NAME = 4096 };
    const char *hash = strrchr(name, ':');
    if (!hash || hash[1] != 'h' || strlen(hash + 2) != HASH_DIGITS || strlen(name) > LONGEST_NAME)
        return text_from(name);
    char *mangled = memory_zeroed(strlen(name) + sizeof "_ZNE", 2);
    char *end = stpcpy(mangled, "_ZN");
    for (const char *part = name; *(part += strspn(part, ":")); part += strcspn(part, ":"))
        end += sprintf(end, "%zu%.*s", strcspn(part, ":"), (int)strcspn(part, ":"), part);
    *end = 'E';
    char *readable = cplus_demangle(mangled, DMGL_AUTO);
    const char *text = text_from(readable ? readable : name);
    free(readable);
    free(mangled);
    return text;
}

/* Brackets that open nothing: how many bytes from here have some, or else 0. */
static size_t plain_brackets(const char *at)
{
    static const char *const plain[] = {"operator()", "(anonymous namespace)", "->"};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (lines_after(at, plain[i]))
            return strlen(plain[i]);
    const char *sign = lines_after(at, "operator");
    return sign ? (size_t)(sign - at) + strspn(sign, "<>=-") : 0;
}

const char *demangle_brief(const char *name)
{
    enum { LONG_NAME = 80 };
    if (strlen(name) <= LONG_NAME)
        return name;
    char *brief = memory_zeroed(strlen(name) + 1, sizeof "<..."), *end = brief;
    for (size_t depth = 0; *name;) {
        size_t plain = plain_brackets(name), length = plain ? plain : 1;
        bool opens = !plain && strchr("<(", *name);
        depth -= !plain && depth > 0 && strchr(">)", *name);
        if (depth == 0)
            end += sprintf(end, "%.*s%s", (int)length, name, opens ? "..." : "");
        depth += opens;
        name += length;
    }
    const char *text = text_shortened(text_from(brief), 2 * LONG_NAME);
    free(brief);
    return text;
}
