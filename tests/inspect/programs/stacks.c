/* Each scene loses blocks from stacks that are awkward to find. A block's size says where. */
#include "scenes.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

static APART void lose(size_t bytes)
{
    use(malloc(bytes));
}

static APART void shared(size_t bytes)
{
    lose(bytes);
}

static APART void left(void)
{
    shared(1);
}

static APART void right(void)
{
    shared(1000);
}

/* The two stacks start at the same place, and differ only further out. */
static APART void lookalikes(void)
{
    for (int i = 0; i < 100; i++)
        i % 3 ? left() : right();
}

static APART void with_variable_frame(size_t bytes)
{
    use(__builtin_alloca(bytes));
    lose(7);
}

static APART void with_realigned_frame(size_t bytes)
{
    _Alignas(256) char aligned[256];
    use(aligned);
    use(__builtin_alloca(bytes));
    with_variable_frame(4096 - bytes);
}

/* The innermost frames lie at the same addresses, while those between them move. */
static APART void moving_frames(void)
{
    for (size_t i = 0; i < 200; i++)
        with_realigned_frame(i % 8 * 512);
}

static APART void descend(int depth)
{
    depth ? descend(depth - 1) : lose(7);
}

static APART void deep(void)
{
    descend(200);
}

static APART void handler(int number)
{
    (void)number;
    lose(7);
}

static APART void in_handler(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    /* It is a global, so what the handler left there would keep the block. */
    explicit_bzero(stack, sizeof stack);
}

static APART void coroutine(void)
{
    lose(7);
}

static APART void in_coroutine(void)
{
    enum { STACK_BYTES = 6 << 10 };
    static ucontext_t caller, callee;
    lose(0);
    getcontext(&callee);
    callee.uc_stack = (stack_t){malloc(STACK_BYTES), 0, STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    free(callee.uc_stack.ss_sp);
    memset(&callee, 0, sizeof callee);
}

static APART void *worker(void *unused)
{
    for (int i = 0; i < 1000; i++)
        lose(7);
    return unused;
}

static APART void on_minimal_stacks(void)
{
    pthread_attr_t attributes;
    pthread_t threads[8];
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    for (size_t i = 0; i < 8; i++)
        require(pthread_create(&threads[i], &attributes, worker, NULL) == 0, "pthread_create");
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

/* Each is loaded where the one before it was. */
static APART void plugins(void)
{
    for (char **path = scene_arguments; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        require(plugin != NULL, "dlopen");
        for (int i = 0; i < 3; i++)
            ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    return play(arguments, (const struct scene[]){SCENE(lookalikes),
                                                  SCENE(moving_frames),
                                                  SCENE(deep),
                                                  SCENE(in_handler),
                                                  SCENE(in_coroutine),
                                                  SCENE(on_minimal_stacks),
                                                  SCENE(plugins),
                                                  {0}});
}
