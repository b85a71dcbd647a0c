/* What the kernel and a virtual machine's host charge for new memory: first-touch small|huge.
 * Prints idle_ms, for 2 MiB that the machine has not used lately, and reused_ms, for 2 MiB that
 * were freed a moment ago. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/clock.h"

enum { PIECES = 1024, PIECE_BYTES = 2 << 20, PAGE_BYTES = 4096, IDLE_SECONDS = 15 };

static double touch_ms(int advice)
{
    size_t bytes = (size_t)PIECES * PIECE_BYTES;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || madvise(memory, bytes, advice) != 0)
        err(1, "cannot map %zu bytes", bytes);
    double began_ms = clock_ms();
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        memory[at] = 1;
    double piece_ms = (clock_ms() - began_ms) / PIECES;
    munmap(memory, bytes);
    return piece_ms;
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "small") != 0 && strcmp(argv[1], "huge") != 0))
        errx(2, "usage: first-touch small|huge");
    int advice = strcmp(argv[1], "huge") == 0 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE;
    sleep(IDLE_SECONDS);
    fprintf(stderr, "idle_ms %.3f\n", touch_ms(advice));
    fprintf(stderr, "reused_ms %.3f\n", touch_ms(advice));
    return 0;
}
