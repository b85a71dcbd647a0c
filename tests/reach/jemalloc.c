/* jemalloc SCENE: uses jemalloc's own interface. Each scene but "leak" passes on jemalloc too. */
#include "tests/cases/case.h"

#include <jemalloc/jemalloc.h>
#include <stdbool.h>

#define READ(name, variable) mallctl(name, &(variable), &(size_t){sizeof(variable)}, NULL, 0)
#define WRITE(name, variable) mallctl(name, NULL, NULL, &(variable), sizeof(variable))

static const size_t sizes[] = {1, 15, 16, 100, 4096, 10240, 70000, 262143, 262144, 3 * MB};

static void leak_every_other_block(void)
{
    for (int i = 0; i < 1000000; i++) {
        char *block = mallocx(500, MALLOCX_ZERO | MALLOCX_ALIGN(64));
        REQUIRE(block && !block[499] && (size_t)block % 64 == 0 && sallocx(block, 0) >= 500);
        memset(block, 1, 500);
        if (i % 2)
            sdallocx(block, 500, MALLOCX_ALIGN(64));
    }
}

static bool is_all(const char *start, const char *end, char value)
{
    return start >= end || (*start == value && memcmp(start, start + 1, end - start - 1) == 0);
}

static void allocate_and_resize(size_t bytes, size_t new_bytes, size_t alignment)
{
    int flags = MALLOCX_ALIGN(alignment) | MALLOCX_ZERO;
    char *block = mallocx(bytes, flags);
    size_t usable = sallocx(block, flags);
    REQUIRE((size_t)block % alignment == 0 && usable >= bytes && usable == nallocx(bytes, flags));
    REQUIRE(usable == malloc_usable_size(block) && is_all(block, block + usable, 0));
    memset(block, 1, usable);

    block = rallocx(block, new_bytes, flags);
    size_t new_usable = sallocx(block, flags);
    REQUIRE((size_t)block % alignment == 0 && new_usable >= new_bytes);
    REQUIRE(is_all(block, block + (usable < new_bytes ? usable : new_bytes), 1));
    REQUIRE(is_all(block + usable, block + new_usable, 0));
    new_usable = xallocx(block, new_bytes, 100, flags);
    REQUIRE(new_usable >= new_bytes && new_usable == sallocx(block, flags));
    memset(block, 2, new_usable);
    bytes % 2 ? free(block) : dallocx(block, flags);
}

static void use_blocks(void)
{
    for (size_t alignment = 1; alignment <= MB; alignment *= 4)
        for (int i = 0; i < COUNT(sizes); i++)
            for (int j = 0; j < COUNT(sizes); j++)
                allocate_and_resize(sizes[i], sizes[j], alignment);
    volatile size_t too_much = SIZE_MAX - 100;
    void *block = make_block(3);
    REQUIRE(!mallocx(too_much, 0) && !nallocx(too_much, 0) && !nallocx(1, MALLOCX_LG_ALIGN(63)));
    REQUIRE(!rallocx(block, too_much, MALLOCX_ZERO) &&
            !rallocx(block, too_much, MALLOCX_ALIGN(64)));
    check_and_free(block, 3);
}

static void append(void *file, const char *text)
{
    fputs(text, file);
}

/* As Redis does. */
static void use_statistics(void)
{
    size_t allocated, active, resident, mib[4], length = COUNT(mib);
    uint64_t epoch = 1;
    unsigned arenas;
    bool background = true;
    const char *version;
    char name[32], *text;
    slot held = written_block(20 * MB);
    REQUIRE(WRITE("epoch", epoch) == 0 && READ("stats.allocated", allocated) == 0);
    REQUIRE(READ("stats.active", active) == 0 && READ("stats.resident", resident) == 0);
    REQUIRE(20 * MB <= allocated && allocated <= active && active <= resident);
    REQUIRE(mallctlnametomib("stats.active", mib, &length) == 0 && length == 2);
    active = 0;
    REQUIRE(mallctlbymib(mib, length, &active, &(size_t){sizeof active}, NULL, 0) == 0);
    REQUIRE(active >= 20 * MB);
    free(held);

    REQUIRE(READ("arenas.narenas", arenas) == 0 && READ("version", version) == 0 &&
            *version == '5');
    snprintf(name, sizeof name, "arena.%u.purge", arenas);
    REQUIRE(mallctl(name, NULL, NULL, NULL, 0) == 0 && usage_bytes(USAGE_RESIDENT) < 20 * MB);
    REQUIRE(WRITE("background_thread", background) == 0);
    REQUIRE(READ("background_thread", background) == 0 && background);
    FILE *file = open_memstream(&text, &length);
    malloc_stats_print(append, file, NULL);
    REQUIRE(fclose(file) == 0 && strstr(text, "Allocated: "));
    free(text);

    REQUIRE(READ("no.such.name", active) == ENOENT && READ("arena.0.purges", active) == ENOENT);
    REQUIRE(WRITE("stats.active", active) == EPERM && READ("stats.active", arenas) == EINVAL);
    REQUIRE(WRITE("background_thread", active) == EINVAL);
}

static int tell_arena(unsigned arena, const char *what, ssize_t *value)
{
    char name[64];
    snprintf(name, sizeof name, "arena.%u.%s", arena, what);
    return mallctl(name, NULL, NULL, value, value ? sizeof *value : 0);
}

/* As BIND does. */
static void use_arenas(void)
{
    unsigned first, second;
    REQUIRE(READ("arenas.create", first) == 0 && READ("arenas.create", second) == 0);
    REQUIRE(first != second && tell_arena(first, "muzzy_decay_ms", &(ssize_t){0}) == 0);
    REQUIRE(tell_arena(first, "dirty_decay_ms", &(ssize_t){-1}) == 0);
    int flags = MALLOCX_ARENA(first) | MALLOCX_TCACHE_NONE;
    sdallocx(memset(mallocx(100, flags), 1, 100), 100, flags);
    REQUIRE(tell_arena(first, "destroy", NULL) == 0 && tell_arena(0, "destroy", NULL) == EFAULT);
}

static _Alignas(4096) char pool[32 * MB];

static void *take_from_pool(UNUSED extent_hooks_t *hooks, void *wanted, size_t bytes,
                            size_t alignment, bool *zero, bool *commit, UNUSED unsigned arena)
{
    static char *unused = pool;
    char *start = unused + -(uintptr_t)unused % alignment;
    if (wanted || start + bytes > pool + sizeof pool)
        return NULL;
    unused = start + bytes;
    *zero = *commit = true;
    return start;
}

static void use_extent_hooks(void)
{
    static extent_hooks_t hooks = {.alloc = take_from_pool}, *chosen = &hooks;
    unsigned arena;
    REQUIRE(mallctl("arenas.create", &arena, &(size_t){sizeof arena}, &chosen, sizeof(void *)) ==
            0);
    int flags = MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE;
    char *block = rallocx(mallocx(100, flags), 5000, flags);
    REQUIRE(block >= pool && block < pool + sizeof pool);
    REQUIRE(sallocx(block, flags) == nallocx(5000, flags));
    dallocx(block, flags);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"leak", leak_every_other_block}, {"blocks", use_blocks},
        {"statistics", use_statistics},   {"arenas", use_arenas},
        {"hooks", use_extent_hooks},
    };
    for (int i = 0; count == 2 && i < COUNT(scenes); i++)
        if (strcmp(arguments[1], scenes[i].name) == 0)
            return scenes[i].play(), 0;
    fail("no such scene");
}
