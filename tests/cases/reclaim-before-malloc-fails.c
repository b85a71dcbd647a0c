/* The program fills its address space limit with live blocks until malloc fails, drops them all,
 * and asks for as much again in another size. max-rss: 160 */
#include "case.h"
#include <sys/resource.h>

static slot table[256 * KB];
static void *pieces[KB];

NOINLINE static size_t fill(size_t bytes)
{
    size_t count = 0;
    while (count < COUNT(table) && (table[count] = malloc(bytes)))
        count++;
    return count * bytes;
}

/* Each failure runs a cycle, and none may leave the next with less room to work in. */
static size_t take_the_rest(void)
{
    size_t count = 0;
    for (size_t bytes = 32 * MB; bytes < 96 * MB; bytes += 16 * MB) {
        REQUIRE(!opaque(malloc(bytes)));
        while (count < COUNT(pieces) &&
               (pieces[count] = mmap(NULL, 64 * KB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                                     0)) != MAP_FAILED)
            count++;
    }
    return count;
}

int main(void)
{
    if (!garbage_is_reclaimed())
        return 0;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){128 * MB, 128 * MB}) == 0);
    const size_t sizes[] = {1000, 8 * MB, 40 * KB, 500, MB};
    for (int i = 0; i < COUNT(sizes); i++) {
        size_t bytes = fill(sizes[i]);
        if (bytes < 64 * MB)
            fail("only %zu MB in blocks of %zu bytes", bytes / MB, sizes[i]);
        size_t count = take_the_rest();
        memset((void *)table, 0, sizeof table);
        scrub();
        REQUIRE((table[0] = malloc(32 * MB)));
        table[0] = NULL;
        while (count)
            REQUIRE(munmap(pieces[--count], 64 * KB) == 0);
        scrub();
    }
}
