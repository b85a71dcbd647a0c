/* Read two bytes off, an array of pointers must not look like one into the heap, or it would keep
 * garbage all over it. That depends on where the heap lies, so the program starts many times. */
#include "case.h"

enum { STARTS = 64 };

int main(int count, char **arguments)
{
    if (!collector_entry)
        return 0;
    uintptr_t first = (uintptr_t)opaque(malloc(16));
    for (uintptr_t address = first; address < first + GB; address += 64 * KB)
        if ((address >> 16 & 0xffff) == address >> 32)
            fail("pointers to %#lx will look like others", address);
    int starts = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
    if (starts == STARTS)
        return 0;
    char next[16];
    snprintf(next, sizeof next, "%d", starts + 1);
    execl(arguments[0], arguments[0], next, (char *)NULL);
    fail("exec: %m");
}
