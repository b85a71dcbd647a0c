/* A program that does more than leak. Each argument is a step, and some take the next one. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tracegc/listener.h>

#define APART __attribute__((noinline))

static void *volatile passing;
static void *volatile kept[100];
/* Hides the misuse from the compiler, which would warn of it. */
static void (*volatile release)(void *) = free;
static char **steps;

static size_t next_number(void)
{
    return strtoul(*++steps, NULL, 10);
}

APART static void *make(size_t bytes)
{
    return malloc(bytes);
}

APART static void lose(void)
{
    passing = make(next_number());
    passing = NULL;
}

APART static void lose_through_helper(void)
{
    lose();
}

/* Takes a count of references, the name of a type, and where the object begins in its block. */
APART static void lose_python_object(void)
{
    static const void *types[8][4];
    static size_t type_count;
    size_t references = next_number();
    const void **type = types[type_count++];
    type[3] = *++steps;
    const void *volatile *block = make(60);
    const void *volatile *object = block + next_number() / sizeof *block;
    object[0] = (void *)references;
    object[1] = type;
    object[2] = make(10);
}

static void mark(void)
{
    tracegc_listener_mark(*++steps);
}

APART static void churn(void)
{
    for (int i = 0; i < 40000; i++)
        release(make(500));
}

APART static void first_free(void *block)
{
    release(block);
}

APART static void free_twice(void)
{
    void *block = make(next_number());
    first_free(block);
    release(block);
}

APART static void free_middle(void)
{
    release((char *)make(100) + 16);
}

APART static void free_local(void)
{
    char local[64] = "";
    release(local);
}

APART static void free_global(void)
{
    release((void *)kept);
}

APART static void spike(void)
{
    for (size_t i = 0; i < 100; i++)
        kept[i] = make(10000);
    kept[0] = realloc(kept[0], 10001);
    for (size_t i = 0; i < 100; i++)
        release(kept[i]);
}

APART static void leave_open(void)
{
    int ends[2];
    close(open("/dev/zero", O_RDONLY));
    if (open("/dev/null", O_RDONLY) < 0 || !(passing = fopen("/proc/version", "r")) ||
        pipe(ends) != 0 || close(ends[1]) != 0 || socket(AF_UNIX, SOCK_STREAM, 0) < 0)
        abort();
}

/* Far from any other block, so that no page of it is written by chance. */
static void *volatile *holder;

APART static void make_holder(void)
{
    void **table = calloc(1, 1 << 20);
    holder = &table[1 << 16];
}

APART static void hold(void)
{
    *holder = make(next_number());
}

/* A child that outlives this process shares all of its pages again. */
static void leave_child(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    if (fork() == 0)
        exit(close(ends[1]) != 0 || read(ends[0], ends, 1) != 0);
}

/* The parent skips the child's steps, up to `done`. */
static void in_child(void)
{
    if (fork() == 0)
        return;
    wait(NULL);
    while (strcmp(*steps, "done") != 0)
        steps++;
}

static void done(void)
{
    exit(0);
}

/* The arguments are in blocks that only the call itself points to. */
static void execute(void)
{
    /* NOLINTBEGIN(clang-analyzer-unix.Malloc) */
    execl(steps[1], strdup(steps[1]), steps[2] ? strdup(steps[2]) : NULL, steps[3], NULL);
    steps++;
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
}

static void spawn_bare(void)
{
    char *const environment[] = {"LD_PRELOAD=libm.so.6", NULL};
    posix_spawn(NULL, steps[1], NULL, NULL, steps + 1, environment);
    wait(NULL);
    exit(0);
}

static void system_bare(void)
{
    clearenv();
    exit(system(steps[1]) != 0 || environ); /* NOLINT(cert-env33-c) */
}

static void spawn_by_pidfd(void)
{
    int (*spawn)(int *, const char *, void *, void *, char **, char **) =
        (int (*)(int *, const char *, void *, void *, char **, char **))dlsym(NULL, "pidfd_spawn");
    int pidfd;
    int error = spawn(&pidfd, steps[1], NULL, NULL, steps + 1, environ);
    wait(NULL);
    exit(error);
}

APART static void litter_stack(void)
{
    void *volatile copies[64];
    copies[0] = make(1234);
    for (int i = 1; i < 64; i++)
        copies[i] = copies[0];
}

APART static void leave_with_buffer(void)
{
    char message[4096];
    snprintf(message, sizeof message, "status %d", 0);
    puts(message);
    exit(0);
}

APART static void hide_under_buffer(void)
{
    litter_stack();
    leave_with_buffer();
}

struct owner {
    char name[200];
    void *block;
};

APART static void own(struct owner *owner, void *block)
{
    *(void *volatile *)&owner->block = block;
}

/* Its frame has the only pointers to three blocks, of which two are older than it. */
APART static void leave_holding(void *first, void *second)
{
    char message[4096];
    void *volatile spilled = first;
    struct owner owner;
    struct {
        char padding[2000];
        void *block;
    } far;
    own(&owner, second);
    own((struct owner *)(far.padding + sizeof far.padding - sizeof owner.name), make(30));
    snprintf(message, sizeof message, "%d", spilled != NULL);
    puts(message);
    exit(0);
}

static void hold_beside_buffer(void)
{
    leave_holding(make(10), make(20));
}

#define STEP(name) \
    { \
#name, name \
    }

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } known[] = {STEP(lose),
                 STEP(lose_through_helper),
                 STEP(lose_python_object),
                 STEP(mark),
                 STEP(churn),
                 STEP(free_twice),
                 STEP(free_middle),
                 STEP(free_local),
                 STEP(free_global),
                 STEP(spike),
                 STEP(leave_open),
                 STEP(make_holder),
                 STEP(hold),
                 STEP(leave_child),
                 STEP(in_child),
                 STEP(done),
                 STEP(abort),
                 STEP(execute),
                 STEP(spawn_bare),
                 STEP(system_bare),
                 STEP(spawn_by_pidfd),
                 STEP(hide_under_buffer),
                 STEP(hold_beside_buffer)};
    for (steps = arguments + 1; steps < arguments + count; steps++) {
        size_t i = 0;
        while (strcmp(*steps, known[i].name) != 0)
            i++;
        known[i].take();
    }
    return 0;
}
