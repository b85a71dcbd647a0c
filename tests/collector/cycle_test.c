/* What a cycle keeps and what it reclaims, by each method. */
#include "collector/audit.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

#include <string.h>

struct node {
    struct node *left, *right;
};

static struct node *node(struct node *left, struct node *right)
{
    struct node *made = fake_allocate(sizeof *made);
    *made = (struct node){left, right};
    return made;
}

static size_t reclaimed_by(int marking)
{
    struct cycle_result result = fake_collect(marking, 1);
    ck_assert_pstr_eq(result.failure, NULL);
    ck_assert_int_eq(result.marking, marking);
    return result.swept.blocks;
}

START_TEST(chain_is_reachable_and_stray_block_is_not)
{
    struct node *g = node(NULL, NULL), *c = node(g, NULL), *r = node(c, NULL);
    struct node *u = node(NULL, NULL);
    fake.roots[0] = r;
    ck_assert_uint_eq(reclaimed_by(_i), 1);
    ck_assert(fake_is_block(r) && fake_is_block(c) && fake_is_block(g) && !fake_is_block(u));
}
END_TEST

START_TEST(cycle_stays_while_reachable_and_then_goes)
{
    struct node *last = node(NULL, NULL);
    fake.roots[0] = last->left = node(node(last, NULL), NULL);
    ck_assert_uint_eq(reclaimed_by(_i), 0);
    fake.roots[0] = NULL;
    ck_assert_uint_eq(reclaimed_by(_i), 3);
}
END_TEST

START_TEST(shared_node_outlives_one_of_its_holders)
{
    struct node *shared = node(NULL, NULL);
    fake.roots[0] = node(shared, shared);
    node(shared, NULL);
    ck_assert_uint_eq(reclaimed_by(_i), 1);
    ck_assert(fake_is_block(shared));
}
END_TEST

START_TEST(pointer_one_past_the_end_keeps_its_block_and_not_the_next)
{
    static const size_t sizes[] = {16, 4096, 64 * KIB, MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        fake.roots[i] = (char *)fake_allocate(sizes[i]) + sizes[i];
        fake_allocate(sizes[i]);
    }
    ck_assert_uint_eq(reclaimed_by(_i), COUNT_OF(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ck_assert(fake_is_block((char *)fake.roots[i] - sizes[i]));
}
END_TEST

START_TEST(freed_block_keeps_nothing)
{
    fake.roots[0] = node(node(NULL, NULL), NULL);
    fake_free(fake.roots[0]);
    ck_assert_uint_eq(reclaimed_by(_i), 1);
}
END_TEST

START_TEST(kept_blocks_and_added_ranges_are_roots)
{
    struct node *kept = node(node(NULL, NULL), NULL), *outside = node(NULL, NULL);
    struct range range = {(uintptr_t)&outside, (uintptr_t)(&outside + 1)};
    ck_assert(collector_set_kept(&fake.collector, (uintptr_t)&kept->right, true));
    ck_assert(collector_add_roots(&fake.collector, range));
    ck_assert_uint_eq(reclaimed_by(_i), 0);
    ck_assert(collector_set_kept(&fake.collector, (uintptr_t)kept, false));
    ck_assert(collector_remove_roots(&fake.collector, range));
    ck_assert(!collector_remove_roots(&fake.collector, range));
    ck_assert_uint_eq(reclaimed_by(_i), 3);
}
END_TEST

START_TEST(world_that_cannot_be_stopped_loses_nothing)
{
    struct node *stray = node(NULL, NULL);
    fake.refusal = "a thread is deaf";
    ck_assert_pstr_eq(fake_collect(_i, 1).failure, fake.refusal);
    ck_assert(fake_is_block(stray));
    fake.refusal = NULL;
    ck_assert_uint_eq(reclaimed_by(_i), 1);
}
END_TEST

static void abandon(struct collector *collector)
{
    collector->abandoned = true;
}

START_TEST(cycle_that_is_abandoned_at_the_last_moment_reclaims_nothing)
{
    struct node *stray = node(NULL, NULL);
    fake.collector.before_sweep = abandon;
    ck_assert_uint_eq(reclaimed_by(_i), 0);
    ck_assert(fake_is_block(stray));
}
END_TEST

START_TEST(unavailable_method_falls_back_to_the_next)
{
    fake.no_tracking = true;
    ck_assert_int_eq(fake_collect(MARKING_INCREMENTAL, 1).marking, MARKING_CLONE);
    fake.no_cloning = true;
    node(NULL, NULL);
    struct cycle_result result = fake_collect(MARKING_INCREMENTAL, 1);
    ck_assert_int_eq(result.marking, MARKING_STOP);
    ck_assert_uint_eq(result.swept.blocks, 1);
}
END_TEST

START_TEST(list_of_ten_million_nodes_needs_no_stack)
{
    enum { LENGTH = 10 * 1000 * 1000 };
    for (int i = 0; i < LENGTH; i++) {
        void **link = block_allocate(&fake.heap, fake.cache, (struct request){.bytes = 8});
        *link = fake.roots[0];
        fake.roots[0] = link;
    }
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), 0);
    fake.roots[0] = NULL;
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), LENGTH);
}
END_TEST

START_TEST(verifying_poisons_what_it_reclaims)
{
    unsigned char *stray = fake_allocate(100);
    fake.collector.verify = true;
    ck_assert_uint_eq(reclaimed_by(_i), 1);
    ck_assert_uint_eq(stray[99], SWEEP_POISON);
}
END_TEST

START_TEST(audit_keeps_what_it_condemns_and_tells_a_write_from_a_stale_word)
{
    static struct audit audit;
    fake.collector.audit = &audit;
    struct node *written = node(NULL, NULL), *pointed_to = node(NULL, NULL);
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), 0);
    ck_assert_uint_eq(audit.blocks, 2);
    fake.roots[0] = pointed_to;
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), 0);
    ck_assert(audit.seen_again == 1 && audit.written == 0);
    written->right = pointed_to;
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), 0);
    ck_assert(audit.seen_again == 1 && audit.written == 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cycle");
    TCase *tests = tcase_create("cycle");
    const TTest *by_each_method[] = {
        chain_is_reachable_and_stray_block_is_not,
        cycle_stays_while_reachable_and_then_goes,
        shared_node_outlives_one_of_its_holders,
        pointer_one_past_the_end_keeps_its_block_and_not_the_next,
        freed_block_keeps_nothing,
        kept_blocks_and_added_ranges_are_roots,
        world_that_cannot_be_stopped_loses_nothing,
        verifying_poisons_what_it_reclaims,
        cycle_that_is_abandoned_at_the_last_moment_reclaims_nothing,
    };
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    for (size_t i = 0; i < COUNT_OF(by_each_method); i++)
        tcase_add_loop_test(tests, by_each_method[i], MARKING_STOP, MARKING_CLONE + 1);
    tcase_add_test(tests, unavailable_method_falls_back_to_the_next);
    tcase_add_test(tests, list_of_ten_million_nodes_needs_no_stack);
    tcase_add_test(tests, audit_keeps_what_it_condemns_and_tells_a_write_from_a_stale_word);
    suite_add_tcase(suite, tests);
    return suite;
}
