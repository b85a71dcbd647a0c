/* Programs that leak, hide pointers or misuse the allocator, for what the library then says. */
#include "tests/preload/subject.h"

#include <sys/auxv.h>

static slot hidden;

static void leak_bytes(void)
{
    leak(scene_bytes);
}

static void leak_and_fork(void)
{
    leak_bytes();
    require_success(fork_child(leak_bytes));
}

static void *allocate_and_free(void *unused)
{
    for (size_t done = 0; done < scene_bytes; done += KB)
        free(written_block(KB));
    return unused;
}

static void allocate_and_free_on_four_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < COUNT(threads); i++)
        threads[i] = spawn(allocate_and_free, NULL);
    for (int i = 0; i < COUNT(threads); i++)
        join(threads[i]);
}

static void say_whether_privileged(void)
{
    puts(getauxval(AT_SECURE) ? "privileged" : "plain");
}

static void turn_deaf(void)
{
    uint64_t all = UINT64_MAX;
#ifdef __x86_64__
    register long bytes __asm__("r10") = sizeof all;
    long number = SYS_rt_sigprocmask;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"((long)SIG_BLOCK), "S"(&all), "d"(0L), "r"(bytes)
                     : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_rt_sigprocmask, how __asm__("x0") = SIG_BLOCK;
    register long set __asm__("x1") = (long)&all, old __asm__("x2") = 0;
    register long bytes __asm__("x3") = sizeof all;
    __asm__ volatile("svc 0" : "+r"(how) : "r"(number), "r"(set), "r"(old), "r"(bytes) : "memory");
#endif
}

static void *stay_deaf(void *unused)
{
    turn_deaf();
    park();
    return unused;
}

static void spin_deaf(void)
{
    turn_deaf();
    announce_ready();
    while (!threads_released)
        relax();
}

/* Only the first cycle waits for it, or these would outlast the runner's patience. */
static void collect_beside_a_busy_deaf_thread(void)
{
    enum { TRIES = 200 };
    start(spin_deaf);
    for (int i = 0; i < TRIES; i++)
        tracegc_collect();
    REQUIRE(statistics().skipped == TRIES);
    finish();
    tracegc_collect();
}

static void collect_beside_a_deaf_thread(void)
{
    pthread_t deaf = spawn(stay_deaf, NULL);
    await_ready(1);
    tracegc_collect();
    REQUIRE(statistics().skipped == 1 && statistics().skip_reason);
    threads_released = 1;
    join(deaf);
    tracegc_collect();
    REQUIRE(statistics().cycles == 1 && !statistics().skip_reason);
}

/* Misuse */

static void free_twice(void)
{
    slot block = written_block(scene_bytes);
    free(block);
    free(block);
}

static void *free_elsewhere(void *block)
{
    free(block);
    return NULL;
}

static void free_on_two_threads(void)
{
    slot block = written_block(scene_bytes);
    join(spawn(free_elsewhere, block));
    free(block);
}

static void resize_after_free(void)
{
    slot block = written_block(scene_bytes);
    free(block);
    hidden = realloc(block, scene_bytes);
}

static void free_the_middle(void)
{
    free(opaque((char *)written_block(scene_bytes) + scene_bytes / 2));
}

/* Hidden pointers */

NOINLINE static void hide_a_block(void)
{
    hidden = flip(written_block(scene_bytes));
}

NOINLINE static void lose_a_block(void)
{
    hide_a_block();
    collect_cleanly();
}

static void free_hidden_block(void)
{
    lose_a_block();
    free(flip(hidden));
}

static void resize_hidden_block(void)
{
    lose_a_block();
    hidden = realloc(flip(hidden), scene_bytes);
}

static void write_to_hidden_block(void)
{
    lose_a_block();
    ((volatile char *)flip(hidden))[scene_bytes - 1] = 1;
}

static void only_point_to_hidden_block(void)
{
    lose_a_block();
    hidden = flip(hidden);
    tracegc_collect();
}

/* Each node holds the XOR of the addresses of its two neighbours. */
static void use_xor_list(void)
{
    static uintptr_t *volatile last;
    for (size_t done = 0; done < scene_bytes; done += KB) {
        uintptr_t *node = written_block(KB);
        *node = (uintptr_t)last;
        if (last)
            *last ^= (uintptr_t)node;
        last = node;
    }
    for (uintptr_t at = (uintptr_t)last, after = 0, before; at; after = at, at = before) {
        before = *(uintptr_t *)at ^ after;
        free((void *)at);
    }
}

int main(UNUSED int count, char **arguments)
{
    static const struct scene scenes[] = {
        SCENE(leak_bytes),
        SCENE(leak_and_fork),
        SCENE(allocate_and_free_on_four_threads),
        SCENE(say_whether_privileged),
        SCENE(collect_beside_a_deaf_thread),
        SCENE(collect_beside_a_busy_deaf_thread),
        SCENE(free_twice),
        SCENE(free_on_two_threads),
        SCENE(resize_after_free),
        SCENE(free_the_middle),
        SCENE(free_hidden_block),
        SCENE(resize_hidden_block),
        SCENE(write_to_hidden_block),
        SCENE(only_point_to_hidden_block),
        SCENE(use_xor_list),
    };
    return play_scene(scenes, COUNT(scenes), arguments);
}
