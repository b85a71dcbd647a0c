/* How the leaking demos show their memory as they go. */
#pragma once

#include <stdio.h>
#include <sys/resource.h>

/* Prints a line with the process's peak RSS so far, and a bar of one mark for each 8 MB. */
static inline void progress_print(long done, const char *unit)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%8ld %s %4ld MB ", done, unit, usage.ru_maxrss / 1024);
    for (long kb = 0; kb < usage.ru_maxrss; kb += 8 * 1024)
        putchar('#');
    putchar('\n');
}
