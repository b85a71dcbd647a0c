/* Any text leaves every option valid, and each complaint is one line. */
#include "format/options.h"
#include "tests/fuzz/target.h"

static void check_complaint(void *count, const char *line)
{
    TG_CHECK(line[0] && !strpbrk(line, "\n\r\033"));
    ++*(size_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    char *text = target_text(bytes, count);
    struct options options = OPTIONS_DEFAULT;
    size_t complaints = 0, settings = 1;
    options_parse(&options, text, check_complaint, &complaints);
    for (const char *at = text; *at; at++)
        settings += *at == ':';
    TG_CHECK(complaints <= settings);
    TG_CHECK(options.mode <= MODE_OFF && options.marking <= MARKING_CLONE);
    TG_CHECK(!options.log.length || (options.log.start >= text &&
                                     options.log.start + options.log.length <= strchr(text, '\0')));
    free(text);
    return 0;
}
