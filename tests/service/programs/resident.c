/* Small services, one for each way of going wrong: resident SCENE [ARGUMENT]
 *
 * A scene that goes on prints a line when it is ready. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum { MIB = 1 << 20, NOBODY = 65534, CANARY = 'Q' };

static const char *argument = "";
static void *volatile passing;

static void need(int condition)
{
    if (!condition)
        abort();
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static _Noreturn void idle(void)
{
    say_ready();
    for (;;)
        pause();
}

static NAMED void lose_reply(size_t bytes)
{
    for (size_t lost = 0; lost < bytes; lost += 1000)
        passing = memset(malloc(1000), CANARY, 1000);
}

static _Noreturn void leak(void)
{
    lose_reply(12 * MIB);
    say_ready();
    for (;;) {
        lose_reply(MIB / 4);
        usleep(2000);
    }
}

static void leak_on_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int number;; sigwait(&set, &number)) {
        lose_reply(strtoul(argument, NULL, 10) * MIB);
        say_ready();
    }
}

/* Its workers begin where no record can be created. */
static void confined_family(void)
{
    need(chroot("/var") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    for (long i = strtol(argument, NULL, 10); i > 0; i--) {
        if (fork() == 0) {
            lose_reply(12 * MIB);
            idle();
        }
    }
    wait(NULL);
}

static void short_children(void)
{
    for (int i = 0; i < 5; i++) {
        if (fork() == 0) {
            free(passing = calloc(8, MIB));
            free(passing = malloc(MIB));
            exit(0);
        }
        wait(NULL);
    }
}

static NAMED uintptr_t make_secret(void)
{
    return ~(uintptr_t)(passing = calloc(1, 200));
}

static NAMED void drop_secret(uintptr_t secret)
{
    free((void *)~secret);
    passing = NULL;
}

static void hide(void)
{
    static volatile uintptr_t secrets[16];
    for (size_t i = 0; i < 16; i++)
        secrets[i] = make_secret();
    lose_reply(16 * MIB);
    for (size_t i = 0; i < 16; i++) {
        if (strcmp(argument, "write") == 0)
            *(volatile char *)~secrets[i] = 1;
        else
            drop_secret(secrets[i]);
    }
    if (strcmp(argument, "die") == 0)
        raise(SIGKILL);
    idle();
}

static _Noreturn void *block_every_signal(void *barrier)
{
    /* Past libc, and so past the wrapper that would take our signal out of the set. */
    uint64_t all = UINT64_MAX;
    register long size __asm__(
#ifdef __x86_64__
        "r10") = sizeof all;
    long number = SYS_rt_sigprocmask;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"((long)SIG_BLOCK), "S"(&all), "d"(0L), "r"(size)
                     : "rcx", "r11", "memory");
#else
        "x3") = sizeof all;
    register long number __asm__("x8") = SYS_rt_sigprocmask, how __asm__("x0") = SIG_BLOCK;
    register void *set __asm__("x1") = &all, *old __asm__("x2") = NULL;
    __asm__ volatile("svc 0" : "+r"(how) : "r"(number), "r"(set), "r"(old), "r"(size) : "memory");
#endif
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
}

static void deaf(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    need(pthread_create(&thread, NULL, block_every_signal, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    lose_reply(10 * MIB);
    if (strcmp(argument, "exit") != 0)
        idle();
}

static void *touch(size_t bytes, int sharing)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    need(memory != MAP_FAILED);
    return memset(memory, 1, bytes);
}

static NAMED void keep_entry(size_t bytes)
{
    static void *volatile table;
    void **entry = memset(malloc(bytes), 1, bytes);
    *entry = table;
    table = entry;
}

static void grow(void)
{
    for (int step = 0;; step++) {
        if (strcmp(argument, "mmap") == 0)
            touch(MIB / 2, MAP_PRIVATE);
        else
            for (int i = 0; i < 128; i++)
                keep_entry(4000);
        if (step == 80)
            say_ready();
        usleep(step < 1000 ? 15000 : 1000000);
    }
}

static _Noreturn void *use_stack(void *barrier)
{
    char frame[2 * MIB];
    passing = memset(frame, 1, sizeof frame);
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
}

/* At SIGUSR1 it grows in every place, each by a different amount. */
static void spread(void)
{
    static pthread_barrier_t barrier;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    say_ready();
    sigwait(&set, &(int){0});
    pthread_barrier_init(&barrier, NULL, 9);
    for (int i = 0; i < 8; i++)
        need(pthread_create(&(pthread_t){0}, NULL, use_stack, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    touch(48 * MIB, MAP_PRIVATE);
    touch(8 * MIB, MAP_SHARED);
    for (int i = 0; i < 24 * 256; i++)
        keep_entry(4095);
    for (int i = 0; i < 100; i++)
        need(open("/dev/null", O_RDONLY) >= 0);
    idle();
}

static NAMED void *new_link(void *next)
{
    void **link = malloc(24);
    *link = next;
    return link;
}

/* They are lost all at once, so one cycle has too much garbage for its usual share of the time. */
static void lose_lists(void)
{
    enum { LISTS = 20000, LINKS = 47 };
    static void *volatile lists[LISTS];
    for (size_t i = 0; i < LISTS; i++)
        for (size_t j = 0; j < LINKS; j++)
            lists[i] = new_link(lists[i]);
    for (size_t i = 0; i < LISTS; i++)
        lists[i] = NULL;
    idle();
}

#define LOSER(name) \
    static NAMED void name(void) \
    { \
        passing = calloc(1, 120); \
        __asm__ volatile("# " #name); \
    }

LOSER(lose_rarely)
LOSER(lose_sometimes)
LOSER(lose_often)

/* It loses 48 MiB of slots, in parts of 1, 4 and 15 twentieths, and frees 100 times as much. */
static void busy(void)
{
    for (int i = 0; i < 48 * MIB / 128; i++) {
        (i % 20 == 0 ? lose_rarely : i % 20 < 5 ? lose_sometimes : lose_often)();
        for (size_t j = 0; j < 4; j++)
            free(passing = malloc(j ? 4000 : 120));
    }
    idle();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"leak", leak},
        {"leak-on-signal", leak_on_signal},
        {"confined-family", confined_family},
        {"short-children", short_children},
        {"hide", hide},
        {"deaf", deaf},
        {"grow", grow},
        {"spread", spread},
        {"lose-lists", lose_lists},
        {"busy", busy},
    };
    argument = count > 2 ? arguments[2] : argument;
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
