/* Runs each generated loop under verify=1, which poisons what is reclaimed, and names those that
 * then read a damaged block.
 *
 *   driver calls    a cycle at each pause
 *   driver steps    a cycle after every instruction of a loop, from a signal handler (x86-64) */
#include "tests/compilers/loops.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tracegc/tracegc.h>
#include <ucontext.h>

long length = 4, far = 50000001, near = 7, pitch = 2;
int passes = 2, damaged;

static bool stepping;
static volatile long sink;

/* Stale copies of a block's address would hide a loss. */
static __attribute__((noinline)) void wipe_dead_frames(void)
{
    char frames[2048];
    explicit_bzero(frames, sizeof frames);
}

void pause_loop(void)
{
    wipe_dead_frames();
    if (!stepping)
        tracegc_collect();
}

void note(long value)
{
    sink = value;
}

int choose(long key)
{
    return key % 2 ? 5 : 0;
}

void check_byte(const char *byte, long key)
{
    damaged |= *byte ^ (char)(key & 63);
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100 };

extern const char __executable_start[], etext[];

static void on_step(int signal, siginfo_t *info, void *argument)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)argument)->uc_mcontext.gregs;
    const char *pc = (const char *)registers[REG_RIP];
    if (pc >= __executable_start && pc < etext)
        tracegc_collect();
}

/* The allocator blocks signals now and then, which a trap does not survive. */
void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes)
{
    unsigned long long flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(flags & ~TRAP_FLAG);
    void *block = __real_malloc(bytes);
    wipe_dead_frames();
    __builtin_ia32_writeeflags_u64(flags);
    return block;
}

static void run(const struct loop *loop)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | (stepping ? TRAP_FLAG : 0));
    loop->run();
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
}
#else
#define run(loop) (loop)->run()
#endif

int main(int argc, char **argv)
{
    stepping = argc > 1 && strcmp(argv[1], "steps") == 0;
    int count = 0, lost = 0;
    for (const struct loop *loop = loops; loop->name; loop++, count++) {
        damaged = 0;
        wipe_dead_frames();
        run(loop);
        if (damaged)
            printf("%s ", loop->name);
        lost += damaged != 0;
    }
    struct tracegc_stats stats;
    tracegc_get_stats(&stats, sizeof stats);
    printf("%d of %d loops lost a block in %lu cycles\n", lost, count, stats.cycles);
    /* Nearly all of their blocks must have gone since. */
    return lost || stats.reclaimed_blocks < (uint64_t)count * 9 / 10;
}
