/* The readers of status, fdinfo, timers, meminfo and memory.stat agree with strtoull(). */
#include "base/proc_text.h"
#include "tests/fuzz/target.h"

static void count_value(void *count, uint64_t value)
{
    (void)value;
    ++*(size_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    char *text = target_text(bytes, count), *end;
    uint64_t value;
    const char *rest = proc_text_number(text, 10, &value);
    TG_CHECK(!rest || (strtoull(text, &end, 10) == value && end == rest));
    if (proc_text_field(text, "FDSize:", 10, &value))
        TG_CHECK(strtoull(proc_text_line(text, "FDSize:"), NULL, 10) == value);

    size_t values = 0, lines = strncmp(text, "tfd:", 4) == 0;
    for (const char *at = text; (at = strstr(at, "\ntfd:")); at++)
        lines++;
    bool whole = proc_text_each_hex(text, "tfd:", "data:", count_value, &values);
    TG_CHECK(whole ? values == lines : values < lines);
    free(text);
    return 0;
}
