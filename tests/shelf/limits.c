/* Programs that meet a limit: of memory, of the disk or of mappings. */
#include "tests/cases/filter.h"
#include "tests/shelf/stock.h"

#include <linux/io_uring.h>
#include <sys/resource.h>

/* Loses this much, in several cycles, and then wants it all. */
static void losing(void)
{
    make_stock(scene_bytes, 1000);
    for (int i = 0; i < 3; i++)
        collect_cleanly();
    check_stock();
}

static void losing_with_a_file_size_limit(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MB, MB}) == 0);
    losing();
}

static void losing_with_few_mappings_left(void)
{
    char text[32] = "";
    REQUIRE(read(open("/proc/sys/vm/max_map_count", O_RDONLY), text, sizeof text - 1) > 0);
    size_t count = strtoul(text, NULL, 10) - 1000;
    if (count > 100000)
        skip("the usual limit on mappings");
    char *pages = mmap(NULL, count * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i += 2)
        REQUIRE(mprotect(pages + i * PAGE, PAGE, PROT_READ) == 0);
    losing();
}

/* The kernel writes to a registered buffer through the pages that it had then. */
static void losing_with_a_ring(void)
{
    struct io_uring_params parameters = {0};
    long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    make_stock(scene_bytes, MB);
    struct iovec buffer = {stock_at(0), MB};
    if (ring < 0 || syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1) != 0)
        skip("io_uring");
    for (int i = 0; i < 4; i++)
        collect_cleanly();
    REQUIRE(statistics().shelved_bytes == 0);
    REQUIRE(syscall(SYS_io_uring_register, ring, IORING_UNREGISTER_BUFFERS, NULL, 0) == 0);
    REQUIRE(close((int)ring) == 0);
    collect_cleanly();
    REQUIRE(statistics().shelved_bytes > 0);
}

static void losing_with_all_locked(void)
{
    if (getuid() != 0 || mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        skip("the right to lock memory");
    make_stock(scene_bytes, 10000);
    collect_cleanly();
}

/* As under Docker, our thread cannot borrow the program's stderr. */
static void losing_in_a_container(void)
{
    deny((int[]){SYS_pidfd_getfd}, 1);
    losing();
}

static void *kept[1 << 16];

NOINLINE static void *make_lasting(void)
{
    return written_block(100);
}

NOINLINE static void *make_lost(void)
{
    return opaque(memset(malloc(100), 1, 100));
}

/* No slot is ever freed, so only steering can tell the two apart. */
static void losing_among_lasting_blocks(void)
{
    size_t rounds = scene_bytes / 112 / 16;
    REQUIRE(rounds <= (size_t)COUNT(kept));
    for (size_t i = 0; i < rounds; i++) {
        kept[i] = make_lasting();
        for (int lost = 0; lost < 16; lost++)
            make_lost();
    }
    REQUIRE(statistics().on_shelf_bytes > scene_bytes / 2);
    for (size_t i = 0; i < rounds; i += rounds / 16)
        REQUIRE(!is_shelved(kept[i]));
}

/* One stack makes them all, and the live ones come and go. */
static void losing_among_passing_blocks(void)
{
    for (size_t lost = 0; lost < scene_bytes;) {
        void **place = &kept[random() % 16384];
        if (random() % 4)
            free(*place);
        else
            lost += 112;
        *place = make_lasting();
    }
    REQUIRE(statistics().on_shelf_bytes > scene_bytes / 2);
}

/* Walks over all of twice the limit, and asks for a cycle each time. */
static void working_beyond_the_limit(void)
{
    enum { BLOCK_BYTES = 4000, WALKS = 20 };
    size_t count = scene_bytes / BLOCK_BYTES;
    for (size_t i = 0; i < count; i++)
        kept[i] = written_block(BLOCK_BYTES);
    for (int walk = 0; walk < WALKS; walk++) {
        for (size_t i = 0; i < count; i++)
            REQUIRE(((volatile char *)kept[i])[walk] == (char)0x99);
        tracegc_collect();
    }
    REQUIRE(statistics().shelved_bytes > 0 && statistics().brought_back_bytes <= 2 * scene_bytes);
}

/* The oldest blocks are only ever read, and must stay while the rest go. */
static void growing_beside_a_hot_table(void)
{
    enum { BLOCK_BYTES = 4000, HOT = 2000 };
    for (size_t i = 0; i < scene_bytes / BLOCK_BYTES; i++) {
        kept[i] = written_block(BLOCK_BYTES);
        for (size_t j = 0; i >= HOT && j < 64; j++)
            REQUIRE(*(volatile char *)kept[(i * 64 + j) % HOT]);
    }
    REQUIRE(statistics().on_shelf_bytes > scene_bytes / 2);
    REQUIRE(statistics().brought_back_bytes < HOT * BLOCK_BYTES / 2);
}

static void growing_with_no_limit(void)
{
    for (size_t i = 0; i < scene_bytes / 4000; i++)
        kept[i] = written_block(4000);
    for (int i = 0; i < 3; i++)
        tracegc_collect();
    REQUIRE(statistics().shelved_bytes == 0);
}

/* For the command: half is lost, and half is held and unused. */
static void waiting_to_be_asked(void)
{
    static void **volatile ledger;
    for (size_t i = 0; i < scene_bytes / 2000; i++) {
        void **entry = written_block(1000);
        *entry = ledger;
        ledger = entry;
    }
    make_stock(scene_bytes / 2, 2000);
    for (int i = 0; i < 3; i++)
        collect_cleanly();
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    check_stock();
}

/* For the audit. */
static void reading_a_hidden_block(void)
{
    make_stock(4 * MB, scene_bytes);
    collect_cleanly();
    REQUIRE(*(volatile char *)stock_at(stock.count / 2));
}

static void leaving_hidden_blocks_alone(void)
{
    for (int i = 0; i < 8; i++) {
        make_stock(8 * MB, scene_bytes);
        collect_cleanly();
    }
    REQUIRE(status_bytes("VmHWM:") < 32 * MB);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scene scenes[] = {
        SCENE(losing),
        SCENE(losing_with_a_file_size_limit),
        SCENE(losing_with_few_mappings_left),
        SCENE(losing_with_a_ring),
        SCENE(losing_in_a_container),
        SCENE(losing_with_all_locked),
        SCENE(losing_among_lasting_blocks),
        SCENE(losing_among_passing_blocks),
        SCENE(working_beyond_the_limit),
        SCENE(growing_beside_a_hot_table),
        SCENE(growing_with_no_limit),
        SCENE(waiting_to_be_asked),
        SCENE(reading_a_hidden_block),
        SCENE(leaving_hidden_blocks_alone),
    };
    return play_scene(scenes, COUNT(scenes), arguments);
}
