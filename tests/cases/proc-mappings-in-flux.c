/* Threads map, protect, discard, truncate and unmap memory without pause while cycles run. So does
 * another process, to a file that this one has mapped. */
#include "case.h"

static int shared_file;

static void cycle_region(slot *region, int fd)
{
    REQUIRE(region != MAP_FAILED);
    make_blocks(region, 8);
    REQUIRE(mprotect((void *)region, MB, PROT_NONE) == 0);
    usleep(200);
    REQUIRE(mprotect((void *)region, MB / 2, PROT_READ | PROT_WRITE) == 0);
    for (int i = 0; i < 8; i++)
        check_and_free(region[i], i);
    REQUIRE(fd < 0 ? madvise((void *)region, MB, MADV_DONTNEED) == 0 : ftruncate(fd, 0) == 0);
    usleep(200);
    REQUIRE(munmap((void *)region, MB) == 0);
}

static void change_anonymous(void)
{
    cycle_region(map_anonymous(MB), -1);
}

static void change_files(void)
{
    const int sharings[] = {MAP_SHARED, MAP_PRIVATE};
    for (int i = 0; i < COUNT(sharings); i++) {
        int fd = scratch_file(MB);
        cycle_region(mmap(NULL, MB, PROT_READ | PROT_WRITE, sharings[i], fd, 0), fd);
        close(fd);
    }
}

/* The same as a mapping that the kernel puts into a gap between a library's segments. */
static void change_file_among_globals(void)
{
    static char globals[2 * MB];
    void *place = (void *)(((uintptr_t)globals + MB) & -MB);
    int fd = scratch_file(MB);
    slot *region = mmap(place, MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0);
    REQUIRE(region != MAP_FAILED);
    make_blocks(region, 8);
    usleep(200);
    for (int i = 0; i < 8; i++)
        check_and_free(region[i], i);
    REQUIRE(ftruncate(fd, 0) == 0);
    close(fd);
}

static void protect_a_block(void)
{
    static size_t turn;
    size_t bytes = PAGE << turn++ % 9;
    slot *block = valloc(bytes);
    make_blocks(block, 8);
    REQUIRE(mprotect((void *)block, bytes, PROT_NONE) == 0);
    usleep(200);
    REQUIRE(mprotect((void *)block, bytes, PROT_READ | PROT_WRITE) == 0);
    for (int i = 0; i < 8; i++)
        check_and_free(block[i], i);
    free((void *)block);
}

static void truncate_for_ever(void)
{
    for (;;) {
        REQUIRE(posix_fallocate(shared_file, 0, MB) == 0 && pwrite(shared_file, "x", 1, 0) == 1);
        usleep(100);
        REQUIRE(ftruncate(shared_file, 0) == 0);
    }
}

int main(void)
{
    shared_file = scratch_file(MB);
    REQUIRE(mmap(NULL, MB, PROT_READ | PROT_WRITE, MAP_SHARED, shared_file, 0) != MAP_FAILED);
    pid_t truncator = fork_child(truncate_for_ever);
    repeat(change_anonymous);
    repeat(change_files);
    repeat(change_file_among_globals);
    repeat(protect_a_block);
    for (int i = 0; i < 100; i++) {
        collect();
        leak(2 * MB);
    }
    finish();
    REQUIRE(kill(truncator, SIGKILL) == 0);
}
