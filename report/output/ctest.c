#include "report/output/ctest.h"

#include <inttypes.h>

#include "report/support/text.h"

void ctest_write_defects(FILE *stream, const struct findings *findings)
{
    const struct profile *lost = &findings->lost;
    size_t count = 0;
    /* Indirect leaks are no defects of their own, unless the baseline has all that hold them. */
    while (count < lost->groups.count &&
           lost->groups.items[count]->indirect == lost->groups.items[0]->indirect)
        count++;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = lost->groups.items[i];
        fprintf(stream,
                "==%" PRIu64
                "== %s bytes in %s blocks are definitely lost in loss record %zu of %zu\n",
                findings->pid, text_number(group->seen.bytes), text_number(group->seen.blocks),
                i + 1, count);
    }
    for (size_t i = 0; i < findings->conduct.misuses.count; i++)
        fprintf(stream, "==%" PRIu64 "== Invalid free() / delete / delete[] / realloc()\n",
                findings->conduct.misuses.items[i].process.pid);
}
