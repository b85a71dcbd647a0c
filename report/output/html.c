#include "report/output/html.h"

#include <string.h>

#include "report/output/html_data.h"

#define INCLUDE(file) ".incbin \"report/output/html/" file "\"\n"
#define EMBED(name, includes) \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" includes \
            ".byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(html_markup, INCLUDE("page.html"));
EMBED(html_style, INCLUDE("page.css"));
EMBED(html_script, INCLUDE("data.js") INCLUDE("parts.js") INCLUDE("table.js") INCLUDE("flame.js")
                       INCLUDE("timeline.js") INCLUDE("sections.js") INCLUDE("page.js"));

/* Only a `<` can end a script element or change how it is parsed, and JSON has one only in strings.
 */
static int put_without_markup(const char *piece, size_t length, void *stream)
{
    for (size_t i = 0; i < length; i++) {
        if (piece[i] == '<')
            fputs("\\u003c", stream);
        else
            fputc(piece[i], stream);
    }
    return 0;
}

/* Copies the markup up to a marker, and returns what follows it. */
static const char *copy_to(FILE *stream, const char *markup, const char *marker)
{
    const char *found = strstr(markup, marker);
    fwrite(markup, 1, (size_t)(found - markup), stream);
    return found + strlen(marker);
}

void html_write(FILE *stream, const struct findings *findings, bool lost)
{
    json_t *data = html_data(findings, lost);
    const char *rest = copy_to(stream, html_markup, "/* page.css */");
    fputs(html_style, stream);
    rest = copy_to(stream, rest, "\"findings\"");
    json_dump_callback(data, put_without_markup, stream, JSON_COMPACT);
    rest = copy_to(stream, rest, "/* page.js */");
    fputs(html_script, stream);
    fputs(rest, stream);
    json_decref(data);
}
