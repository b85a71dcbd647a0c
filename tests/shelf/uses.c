/* What a program may do to blocks that are on the shelf. The second argument is their size. */
#include "tests/cases/filter.h"
#include "tests/shelf/stock.h"

#include <malloc.h>
#include <sys/stat.h>

#define STOCK_BYTES (8 * MB)

enum { THREADS = 3 };

static void require_zeros(const char *bytes, size_t count)
{
    REQUIRE(!bytes[0] && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static void reading(void)
{
    size_t before = status_bytes("VmRSS:");
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(status_bytes("VmRSS:") < before + STOCK_BYTES / 2);
    for (int i = 0; i < 3; i++)
        collect_cleanly();
    REQUIRE(statistics().brought_back_bytes < STOCK_BYTES / 16);
    check_stock();
    collect_cleanly();
    struct tracegc_stats back = statistics();
    REQUIRE(back.brought_back_bytes > STOCK_BYTES / 4 * 3);
    collect_cleanly();
    REQUIRE(statistics().shelved_bytes < back.shelved_bytes + STOCK_BYTES / 8);
    check_stock();
}

static void system_calls(void)
{
    int ends[2];
    size_t bytes = scene_bytes < PAGE ? scene_bytes : PAGE;
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(pipe(ends) == 0 && write(ends[1], stock_at(1), bytes) == (ssize_t)bytes);
    REQUIRE(read(ends[0], stock_at(stock.count - 2), bytes) == (ssize_t)bytes);
    check_words(stock_at(stock.count - 2), bytes, 1);
}

static void freeing(void)
{
    shelve_stock(STOCK_BYTES, scene_bytes);
    for (int id = 0; id < stock.count; id += 2)
        free(stock_at(id));
    collect_cleanly();
    REQUIRE(statistics().brought_back_bytes < STOCK_BYTES / 16);
    for (int id = 1; id < stock.count; id += 2) {
        check_words(stock_at(id), scene_bytes, id);
        free(stock_at(id));
    }
    for (int id = 0; id < stock.count; id++) {
        void *block = opaque(calloc(1, scene_bytes));
        require_zeros(block, scene_bytes);
        stock.hidden[id] = block;
    }
    collect_cleanly();
    REQUIRE(statistics().on_shelf_bytes < STOCK_BYTES / 16);
}

static void resizing(void)
{
    shelve_stock(STOCK_BYTES, scene_bytes);
    for (int id = 0; id < stock.count; id++)
        stock.hidden[id] = flip(realloc(stock_at(id), id % 2 ? scene_bytes / 2 : 3 * scene_bytes));
    collect_cleanly();
    for (int id = 0; id < stock.count; id++) {
        check_words(stock_at(id), id % 2 ? scene_bytes / 2 : scene_bytes, id);
        free(stock_at(id));
    }
    malloc_trim(0);
    for (int id = 0; id < 3 * stock.count; id++)
        require_zeros(opaque(calloc(1, scene_bytes)), scene_bytes);
}

/* Each side changes all of it and shelves that, while the other still has the old file. */
static void forking(void)
{
    int ends[2];
    char byte;
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0)
        REQUIRE(read(ends[0], &byte, 1) == 1);
    check_stock();
    for (int id = 0; id < stock.count; id++)
        free(memset(stock_at(id), child ? 1 : 2, scene_bytes));
    shelve_stock(STOCK_BYTES, scene_bytes / 2);
    check_stock();
    if (child == 0)
        _exit(0);
    REQUIRE(write(ends[1], "", 1) == 1);
    await_success(child);
}

static _Atomic bool ending;
static uint64_t counts[MOST_STOCK];

/* Slowly, so that writes fall between the copy of a chunk and its handover. */
static void *count_up(void *first)
{
    for (unsigned seed = (unsigned)(uintptr_t)first; !ending; usleep(300)) {
        int id = rand_r(&seed) % (stock.count / THREADS) * THREADS + (int)(uintptr_t)first;
        uint64_t *words = stock_at(id);
        REQUIRE(words[0]++ == stock_word(id, 0) + counts[id]++);
    }
    return NULL;
}

static void writing_on_threads(void)
{
    for (int round = 0; round < 4; round++) {
        pthread_t threads[THREADS];
        make_stock(STOCK_BYTES, scene_bytes);
        ending = false;
        for (uintptr_t i = 0; i < THREADS; i++)
            REQUIRE(pthread_create(&threads[i], NULL, count_up, (void *)i) == 0);
        collect_cleanly();
        collect_cleanly();
        ending = true;
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (int id = 0; id < stock.count; counts[id++] = 0)
            *(uint64_t *)stock_at(id) -= counts[id];
        check_stock();
    }
    REQUIRE(statistics().shelved_bytes > 0);
}

static bool is_writable(void *address)
{
    int fd = open("/dev/zero", O_RDONLY);
    bool writable = read(fd, address, 1) == 1;
    close(fd);
    return writable;
}

static void protecting(void)
{
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(is_shelved(stock_at(1)) && mprotect(stock_at(1), scene_bytes, PROT_NONE) == 0);
    REQUIRE(mprotect(stock_at(2), PAGE, PROT_READ) == 0);
    collect_cleanly();
    REQUIRE(!is_writable(stock_at(1)) && !is_writable(stock_at(2)));
    REQUIRE(mprotect(stock_at(1), scene_bytes, PROT_READ | PROT_WRITE) == 0);
    check_stock();
    REQUIRE(madvise(stock_at(2), PAGE, MADV_DONTNEED) == 0 && !is_writable(stock_at(2)));
    require_zeros(stock_at(2), PAGE);
}

static void advising(void)
{
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(is_shelved(stock_at(0)) || is_shelved(stock_at(1)));
    REQUIRE(madvise(stock_at(0), scene_bytes, MADV_DONTNEED) == 0);
    REQUIRE(madvise((char *)stock_at(1) + PAGE, PAGE, MADV_DONTNEED) == 0);
    REQUIRE(madvise(stock_at(2), scene_bytes, MADV_FREE) == 0);
    REQUIRE(madvise(stock_at(3), scene_bytes, MADV_WIPEONFORK) == 0);
    collect_cleanly();
    require_zeros(stock_at(0), scene_bytes);
    require_zeros((char *)stock_at(1) + PAGE, PAGE);
    check_words(stock_at(1), PAGE, 1);
    pid_t child = fork();
    if (child == 0) {
        require_zeros(stock_at(3), scene_bytes);
        _exit(0);
    }
    await_success(child);
    for (int id = 3; id < stock.count; id++)
        check_words(stock_at(id), scene_bytes, id);
}

static void keeping_secrets(void)
{
    /* A cycle that is under way cannot know of a call that passes no wrapper. */
    tracegc_pause();
    make_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(mlock(stock_at(0), PAGE) == 0 && madvise(stock_at(1), PAGE, MADV_DONTDUMP) == 0);
    REQUIRE(bare_call(SYS_madvise, (long)stock_at(2), PAGE, MADV_WIPEONFORK, 0) == 0);
    REQUIRE(bare_call(SYS_mlock, (long)stock_at(3), PAGE, 0, 0) == 0);
    tracegc_resume();
    collect_cleanly();
    REQUIRE(statistics().shelved_bytes > STOCK_BYTES / 2);
    for (int id = 0; id < 4; id++)
        REQUIRE(!is_shelved(stock_at(id)));
    check_stock();
}

static void looking_at_the_file(void)
{
    char link[64];
    struct stat status;
    int lowest = dup(0);
    REQUIRE(close(lowest) == 0);
    shelve_stock(STOCK_BYTES, scene_bytes);
    REQUIRE(dup(0) == lowest && find_file_at(stock_at(stock.count / 2), link));
    if (stat(link, &status) != 0)
        skip("the right to follow /proc/self/map_files");
    REQUIRE(status.st_nlink == 0 && (status.st_mode & ALLPERMS) == 0600);
}

/* A file that is mostly freed must not hold on to its disk. */
static void thinning_out(void)
{
    for (int round = 0; round < 8; round++) {
        shelve_stock(STOCK_BYTES, scene_bytes);
        for (int id = 1; id < stock.count; id++)
            free(stock_at(id));
        stock.hidden[MOST_STOCK - 1 - round] = stock.hidden[0];
    }
    for (int round = 0; round < 8; round++)
        check_words(stock_at(MOST_STOCK - 1 - round), scene_bytes, 0);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scene scenes[] = {
        SCENE(reading),         SCENE(system_calls),        SCENE(freeing),      SCENE(resizing),
        SCENE(forking),         SCENE(writing_on_threads),  SCENE(protecting),   SCENE(advising),
        SCENE(keeping_secrets), SCENE(looking_at_the_file), SCENE(thinning_out),
    };
    return play_scene(scenes, COUNT(scenes), arguments);
}
