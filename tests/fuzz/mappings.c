/* A line of /proc/self/maps that is accepted gives a range, and a name within the line. */
#include "scan/memory/mappings.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    char *line = target_text(bytes, count);
    struct mapping mapping;
    if (mappings_parse_line(line, &mapping)) {
        TG_CHECK(mapping.range.start < mapping.range.end && mapping.kind <= MAPPING_UNKNOWN);
        TG_CHECK(strlen(mapping.name) <= strlen(line));
    }
    free(line);
    return 0;
}
