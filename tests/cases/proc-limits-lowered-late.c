/* A running program lowers a limit to just above what it uses, before or after its first cycle, and
 * then leaks far more than that. Where nothing is reclaimed, it leaks only what fits. */
#include "case.h"
#include <sys/resource.h>

static size_t room_bytes;

static void leak_under(int resource, rlim_t limit)
{
    slot slots[BLOCKS];
    make_blocks(slots, BLOCKS);
    REQUIRE(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
    leak(garbage_is_reclaimed() ? 128 * MB : MB);
    check_blocks(slots, BLOCKS);
}

static void limit_address_space(void)
{
    leak_under(RLIMIT_AS, usage_bytes(USAGE_ADDRESS_SPACE) + room_bytes);
}

static void limit_data(void)
{
    leak_under(RLIMIT_DATA, usage_bytes(USAGE_DATA) + room_bytes);
}

static void leak_a_little(void)
{
    leak(MB);
}

/* Whatever address space a cycle leaves free, another thread is there to take it. */
static void limit_rivals(void)
{
    for (int i = 0; garbage_is_reclaimed() && i < 3; i++)
        repeat(leak_a_little);
    limit_address_space();
    finish();
}

static void limit_threads(void)
{
    start(hold_blocks);
    REQUIRE(getuid() != 0 || setuid(65534) == 0);
    leak_under(RLIMIT_NPROC, 0);
    leak(garbage_is_reclaimed() ? 128 * MB : MB);
    finish();
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
        for (room_bytes = 8 * MB; room_bytes <= 12 * MB; room_bytes += 4 * MB) {
            require_success(fork_child(limit_address_space));
            require_success(fork_child(limit_data));
        }
        require_success(fork_child(limit_rivals));
        require_success(fork_child(limit_threads));
        collect();
    }
}
