/* A stock of blocks to which no collector can see a pointer, each with contents of its own. */
#pragma once

#include "tests/preload/subject.h"

#include <stdbool.h>

enum { MOST_STOCK = 1 << 16 };

static struct {
    void *hidden[MOST_STOCK];
    size_t block_bytes;
    int count;
} stock;

static inline uint64_t stock_word(int id, size_t index)
{
    return pattern(id + (int)(index / 512));
}

static inline void fill_words(uint64_t *words, size_t bytes, int id)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = stock_word(id, i);
}

static inline void check_words(const uint64_t *words, size_t bytes, int id)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        if (words[i] != stock_word(id, i))
            fail("block %d has %#lx at offset %zu", id, words[i], i * sizeof *words);
}

static inline void *stock_at(int id)
{
    return flip(stock.hidden[id]);
}

/* Blocks of a page or more start on one. */
NOINLINE static void make_stock(size_t total_bytes, size_t block_bytes)
{
    REQUIRE(block_bytes > 0);
    stock.block_bytes = block_bytes;
    stock.count = (int)(total_bytes / block_bytes);
    REQUIRE(stock.count <= MOST_STOCK);
    for (int id = 0; id < stock.count; id++) {
        void *block = aligned_alloc(block_bytes < PAGE ? 16 : PAGE, block_bytes);
        REQUIRE(block);
        fill_words(block, block_bytes, id);
        stock.hidden[id] = flip(block);
    }
}

NOINLINE static void check_stock(void)
{
    for (int id = 0; id < stock.count; id++)
        check_words(stock_at(id), stock.block_bytes, id);
}

static inline void shelve_stock(size_t total_bytes, size_t block_bytes)
{
    uint64_t before = statistics().shelved_bytes;
    make_stock(total_bytes, block_bytes);
    collect_cleanly();
    REQUIRE(statistics().shelved_bytes - before >= total_bytes / 4 * 3);
}

/* A figure of /proc/self/status, in bytes. */
NOINLINE static size_t status_bytes(const char *label)
{
    char text[4 * KB] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, label));
    return strtoul(strstr(text, label) + strlen(label), NULL, 10) * KB;
}

/* Whether a file is mapped at the address, by the kernel's account, and then what `link` of /proc
 * leads to it. */
NOINLINE static bool find_file_at(const void *address, char link[static 64])
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[PATH_MAX + 128], *rest;
    bool found = false;
    while (!found && fgets(line, sizeof line, maps)) {
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        found =
            start <= (uintptr_t)address && (uintptr_t)address < end && strstr(line, "(deleted)");
        snprintf(link, 64, "/proc/self/map_files/%lx-%lx", start, end);
    }
    fclose(maps);
    return found;
}

static inline bool is_shelved(const void *address)
{
    char link[64];
    return find_file_at(address, link);
}

static inline void await_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
