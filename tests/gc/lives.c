/* Finalizers, disappearing links and threads. */
#include "tests/gc/scenes.h"

#include <setjmp.h>

NOINLINE static void lose_pairs(__typeof__(GC_register_finalizer) *add, bool circular)
{
    for (int i = 0; i < MANY; i++) {
        void **head = GC_malloc(16), **tail = *head = GC_malloc(16);
        *tail = circular ? head : NULL;
        add(head, count_finalizer, NULL, NULL, NULL);
        add(tail, count_finalizer, NULL, NULL, NULL);
    }
}

static void finalizers_keep_their_order(void)
{
    GC_disable();
    lose_pairs(GC_register_finalizer, false);
    GC_enable();
    int heads = finalized_by_a_cycle();
    REQUIRE(heads >= MOST && heads <= MANY && finalized_by_a_cycle() >= MOST);
    lose_pairs(GC_register_finalizer_no_order, true);
    REQUIRE(finalized_by_a_cycle() >= 2 * MOST);
}

static void finalizer_can_be_read_back_and_removed(void)
{
    for (int i = 0; i < MANY; i++) {
        GC_finalization_proc old;
        void *data = &old;
        GC_register_finalizer(counted_block(), NULL, NULL, &old, &data);
        REQUIRE(old == count_finalizer && !data);
    }
    REQUIRE(finalized_by_a_cycle() == 0);
}

static void finalizers_run_inside_allocation(void)
{
    lose_pairs(GC_register_finalizer_no_order, false);
    for (int i = 0; i < 256 && finalized < 2 * MOST; i++)
        make_garbage(MB);
    REQUIRE(finalized >= 2 * MOST);
}

static jmp_buf way_out;

static void jump_out(void *block, void *data)
{
    (void)block, (void)data;
    longjmp(way_out, 1);
}

static void finalizers_go_on_after_one_jumps_out(void)
{
    static volatile int jumps;
    GC_disable();
    for (int i = 0; i < MANY; i++)
        GC_register_finalizer(GC_malloc(16), jump_out, NULL, NULL, NULL);
    GC_enable();
    if (setjmp(way_out))
        jumps++;
    for (int i = 0; i < 16 && jumps < 2; i++)
        finalized_by_a_cycle();
    REQUIRE(jumps == 2);
}

static int notices;

static void count_notice(void)
{
    notices++;
}

static void finalizers_wait_for_the_demand(void)
{
    GC_set_finalize_on_demand(1);
    GC_set_finalizer_notifier(count_notice);
    lose_pairs(GC_register_finalizer_no_order, false);
    REQUIRE(finalized_by_a_cycle() == 0 && notices && GC_should_invoke_finalizers());
    REQUIRE(GC_invoke_finalizers() >= 2 * MOST && !GC_should_invoke_finalizers());
}

static void links_disappear_where_they_were_moved_to(void)
{
    void **links = calloc(2 * MANY, sizeof *links), *lasting = GC_malloc(16);
    for (int i = 0; i < MANY; i++) {
        void *target = i ? GC_malloc(16) : lasting, **moved = &links[MANY + i];
        links[i] = *moved = target;
        REQUIRE(GC_general_register_disappearing_link(&links[i], target) == GC_SUCCESS);
        REQUIRE(GC_general_register_disappearing_link(&links[i], target) == GC_DUPLICATE);
        REQUIRE(GC_move_disappearing_link(&links[i], moved) == GC_SUCCESS);
        REQUIRE(GC_move_disappearing_link(&links[i], moved) == GC_NOT_FOUND);
        GC_reachable_here(target);
    }
    finalized_by_a_cycle();
    int cleared = 0;
    for (int i = 0; i < MANY; i++) {
        REQUIRE(links[i] && GC_unregister_disappearing_link(&links[MANY + i]) == !!links[MANY + i]);
        cleared += !links[MANY + i];
    }
    REQUIRE(cleared >= MOST && links[MANY] == lasting);
}

NOINLINE static void lose_resized_blocks(void **links)
{
    for (int i = 0; i < MANY; i++) {
        void *block = links[i] = counted_block();
        REQUIRE(GC_general_register_disappearing_link(&links[i], block) == GC_SUCCESS);
        REQUIRE(GC_realloc(block, 36) == links[i]);
    }
}

static void finalizers_and_links_outlast_a_realloc_in_place(void)
{
    void **links = GC_malloc_atomic(MANY * sizeof *links);
    GC_disable();
    lose_resized_blocks(links);
    REQUIRE(GC_realloc(links, (MANY - 1) * sizeof *links) == links);
    GC_enable();
    REQUIRE(finalized_by_a_cycle() >= MOST);
    int cleared = 0;
    for (int i = 0; i < MANY - 1; i++)
        cleared += !links[i];
    REQUIRE(cleared >= MOST);
}

/* A table of hidden links, whose targets are revived, held for a while and checked. */
enum { CACHED = 4096, HELD = 256, THREADS = 3, CYCLES = 12 };

static GC_hidden_pointer cache[THREADS][CACHED];

static void *reveal(void *link)
{
    GC_hidden_pointer hidden = *(volatile GC_hidden_pointer *)link;
    /* Long enough for a stop to fall in between. */
    spin(20);
    return hidden ? GC_REVEAL_POINTER(hidden) : NULL;
}

static void use_cache(GC_hidden_pointer *links, bool locks)
{
    uintptr_t **held = GC_malloc(HELD * sizeof *held), revived = 0;
    GC_word last_cycle = GC_get_gc_no() + CYCLES;
    /* The cycles of other threads may all pass while this one hardly runs. */
    for (uintptr_t step = 0; step < CACHED || GC_get_gc_no() < last_cycle; step++) {
        uintptr_t key = (step * step * 0x9e3779b97f4a7c15 >> 40) % CACHED;
        uintptr_t *value =
            locks ? GC_call_with_alloc_lock(reveal, &links[key]) : reveal(&links[key]);
        revived += !!value;
        if (!value) {
            value = GC_malloc(32);
            value[0] = key;
            value[1] = ~key;
            links[key] = GC_HIDE_POINTER(value);
            REQUIRE(GC_general_register_disappearing_link((void **)&links[key], value) == 0);
        }
        uintptr_t *old = held[step % HELD];
        REQUIRE(value[0] == key && (!old || old[1] == ~old[0]));
        held[step % HELD] = value;
        make_garbage(128);
    }
    REQUIRE(revived);
}

static void lone_thread_reads_hidden_links_without_the_lock(void)
{
    use_cache(cache[0], false);
}

static void *use_cache_and_return_a_block(void *links)
{
    REQUIRE(GC_thread_is_registered());
    use_cache(links, true);
    return counted_block();
}

static void threads_read_hidden_links_under_the_lock(void)
{
    pthread_t threads[THREADS];
    void *results[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, use_cache_and_return_a_block, cache[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        REQUIRE(finalized_by_a_cycle() == 0);
        REQUIRE(pthread_join(threads[i], &results[i]) == 0);
    }
    GC_reachable_here(results);
}

static void child_of_a_fork_goes_on_collecting(void)
{
    for (int i = 0, status; i < 4; i++) {
        make_garbage(3 * MB);
        pid_t child = fork();
        if (!child) {
            lose_pairs(GC_register_finalizer_no_order, false);
            _exit(finalized_by_a_cycle() < 2 * MOST);
        }
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void *hold_on_the_stack(void *unused)
{
    void *volatile blocks[MANY];
    for (int i = 0; i < MANY; i++)
        blocks[i] = counted_block();
    REQUIRE(finalized_by_a_cycle() == 0 && blocks[0]);
    return unused;
}

static void stack_from_malloc_is_a_root(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, aligned_alloc(PAGE, 4 * MB), 4 * MB);
    REQUIRE(pthread_create(&thread, &attributes, hold_on_the_stack, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        SCENE(finalizers_keep_their_order),
        SCENE(finalizer_can_be_read_back_and_removed),
        SCENE(finalizers_run_inside_allocation),
        SCENE(finalizers_go_on_after_one_jumps_out),
        SCENE(finalizers_wait_for_the_demand),
        SCENE(links_disappear_where_they_were_moved_to),
        SCENE(finalizers_and_links_outlast_a_realloc_in_place),
        SCENE(lone_thread_reads_hidden_links_without_the_lock),
        SCENE(threads_read_hidden_links_under_the_lock),
        SCENE(child_of_a_fork_goes_on_collecting),
        SCENE(stack_from_malloc_is_a_root),
    };
    (void)count;
    return play_or_list(scenes, COUNT(scenes), arguments);
}
