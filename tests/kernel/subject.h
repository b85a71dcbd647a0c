/* What the programs here share: blocks behind every sort of root, and a little garbage. They run
 * with verify=1, which poisons whatever is reclaimed, so a lost block shows at once. */
#pragma once

#include "tests/cases/kernel.h"
#include <tracegc/tracegc.h>

static struct hiding_places places;
static slot *private_slots, *shared_slots, *volatile heap_slots;

static inline struct tracegc_stats read_stats(void)
{
    struct tracegc_stats stats;
    tracegc_get_stats(&stats, sizeof stats);
    return stats;
}

NOINLINE static void hide_blocks(void)
{
    hide_everywhere(&places);
    shared_slots = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, scratch_file(PAGE), 0);
    REQUIRE(shared_slots != MAP_FAILED && (heap_slots = calloc(BLOCKS, sizeof(slot))));
    make_blocks(shared_slots, BLOCKS);
    make_blocks(heap_slots, BLOCKS);
    make_blocks(private_slots = map_anonymous(PAGE), BLOCKS);
    REQUIRE(mprotect((void *)private_slots, PAGE, PROT_NONE) == 0);
    start(hold_blocks);
    scrub();
}

NOINLINE static void recover_blocks(void)
{
    finish();
    REQUIRE(mprotect((void *)private_slots, PAGE, PROT_READ) == 0);
    check_blocks(private_slots, BLOCKS);
    check_blocks(shared_slots, BLOCKS);
    check_blocks(heap_slots, BLOCKS);
    recover_everywhere(&places);
}

NOINLINE static void require_a_complete_cycle(void)
{
    struct tracegc_stats before = read_stats();
    leak(MB);
    tracegc_collect();
    struct tracegc_stats after = read_stats();
    if (after.cycles == before.cycles || after.reclaimed_bytes == before.reclaimed_bytes)
        fail("no cycle reclaimed anything: %s", after.skip_reason ? after.skip_reason : "");
}
