/* What we promise beyond libgc's interface. The runner says what each scene needs. */
#include "tests/gc/scenes.h"

static void malloc_is_reclaimed_unless_an_atomic_block_holds_it(void)
{
    slot *table = GC_malloc_atomic(BLOCKS * sizeof *table);
    make_blocks(table, BLOCKS);
    for (int i = 0; i < 64 * 1024; i++)
        opaque(malloc(1000));
    check_blocks(table, BLOCKS);
}

static void handle_of_libgc_leads_to_us(void)
{
    void *libgc = dlopen("libgc.so.1", RTLD_NOW);
    REQUIRE(dlsym(libgc, "GC_malloc") == dlsym(RTLD_DEFAULT, "GC_malloc"));
    REQUIRE(!dlsym(libgc, "GC_toggleref_add") && !dlsym(RTLD_DEFAULT, "GC_toggleref_add"));
}

static void our_own_call_collects_too(void)
{
    void (*collect_now)(void) = dlsym(RTLD_DEFAULT, "tracegc_collect");
    GC_word before = GC_get_gc_no();
    collect_now();
    REQUIRE(GC_get_gc_no() == before + 1);
}

/* A cycle that starts beside the program must not decide while the program makes no call. */
static void links_hold_still_between_calls(void)
{
    void **links = calloc(MANY, sizeof *links);
    GC_disable();
    make_garbage(4 * MB);
    for (int i = 0; i < MANY; i++)
        GC_general_register_disappearing_link(&links[i], links[i] = GC_malloc(16));
    GC_enable();
    GC_collect_a_little();
    int before = 0, after = 0;
    for (int i = 0; i < MANY; i++)
        before += !links[i];
    usleep(200 * 1000);
    for (int i = 0; i < MANY; i++)
        after += !links[i];
    REQUIRE(after == before);
}

static void realloc_that_moves_drops_what_free_does(void)
{
    for (int i = 0; i < MANY; i++) {
        void **block = counted_block();
        REQUIRE(GC_general_register_disappearing_link(block, block) == GC_SUCCESS);
        REQUIRE(GC_realloc(opaque(block), 4000) && !GC_unregister_disappearing_link(block));
    }
    REQUIRE(finalized_by_a_cycle() == 0);
}

/* Like Guile as it moves a stack, the thread ends its update just after it has left the lock. */
static volatile int is_torn, torn_stops, all_stops;

static void *tear(void *unused)
{
    is_torn = 1;
    spin(200000);
    return unused;
}

static void tear_and_mend(void)
{
    GC_call_with_alloc_lock(tear, NULL);
    is_torn = 0;
    spin(20000);
}

static void count_stop(void)
{
    all_stops++;
    torn_stops += is_torn;
    is_torn = 0;
}

static void stop_that_awaited_the_lock_lets_its_holder_return(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    GC_set_push_other_roots(count_stop);
    repeat(tear_and_mend);
    for (int i = 0; i < 200; i++)
        GC_gcollect();
    finish();
    /* The thread may still lose its CPU within the few instructions that are left. */
    if (all_stops < 200 || torn_stops > 10)
        fail("%d of %d stops fell into the update", torn_stops, all_stops);
}

void **volatile hoard;

static void hoard_and_wait(void)
{
    for (int i = 0; i < 16 * 1024; i++) {
        void **block = GC_malloc(1000);
        *block = hoard;
        hoard = block;
    }
    puts("ready");
    fflush(stdout);
    getchar();
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        SCENE(malloc_is_reclaimed_unless_an_atomic_block_holds_it),
        SCENE(handle_of_libgc_leads_to_us),
        SCENE(our_own_call_collects_too),
        SCENE(links_hold_still_between_calls),
        SCENE(realloc_that_moves_drops_what_free_does),
        SCENE(stop_that_awaited_the_lock_lets_its_holder_return),
        SCENE(hoard_and_wait),
    };
    (void)count;
    return play_or_list(scenes, COUNT(scenes), arguments);
}
