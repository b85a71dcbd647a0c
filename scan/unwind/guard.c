#include "scan/unwind/guard.h"

#include "base/arch.h"
#include "base/array.h"
#include "base/elf.h"
#include "base/glibc.h"
#include "base/lock.h"
#include "base/own.h"

#include <libunwind.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Another of our threads keeps the turn for microseconds, unless it loses its CPU. */
#define TURN_TIMEOUT_NS (500 * MS_NS)

enum { STACK_BYTES = 64 << 10, MUTEX_TRIES = 1000 };

/* Before glibc 2.34 it is in libpthread, without which there is no other thread to wait for. */
GLIBC_OPTIONAL(int try_mutex(pthread_mutex_t *), try_mutex, pthread_mutex_trylock);

static THREAD_LOCAL bool guarded;

/* [turn-blocks-signals] Its holder cannot be stopped, so a stop and the clone find it free. It
 * guards everything below. */
static struct lock turn;

static char *stack;
static ucontext_t caller;
static void *escape[5];
static pthread_mutex_t *volatile wanted_mutex;

/* It allocates its address space with one of these two, as its compiler chose. */
static void *guarded_calloc(size_t count, size_t bytes)
{
    return guarded ? own_map(count * bytes) : calloc(count, bytes);
}

static void *guarded_malloc(size_t bytes)
{
    return guarded ? own_map(bytes) : malloc(bytes);
}

/* libunwind never holds two of its mutexes, so leaving here leaves none held. */
static int guarded_lock(pthread_mutex_t *mutex)
{
    if (!guarded || !try_mutex)
        return pthread_mutex_lock(mutex);
    for (int i = 0; i < MUTEX_TRIES; i++) {
        wanted_mutex = mutex;
        if (try_mutex(mutex) == 0)
            return 0;
        wanted_mutex = NULL;
        arch_relax();
    }
    __builtin_longjmp(escape, 1);
}

static int guarded_unlock(pthread_mutex_t *mutex)
{
    int result = pthread_mutex_unlock(mutex);
    if (guarded)
        wanted_mutex = NULL;
    return result;
}

/* libc's would unblock the stop signal. Version 1.8 uses the call for threads. */
static int guarded_mask(int how, const sigset_t *mask, sigset_t *old)
{
    return guarded ? 0 : sigprocmask(how, mask, old);
}

/* Whoever first needs the pipe finds that it is not open, and opens it. */
static int guarded_pipe(int ends[2], int flags)
{
    return guarded ? -1 : pipe2(ends, flags);
}

/* It probes whether the call works, which a seccomp filter might punish. */
static int guarded_mincore(void *start, size_t bytes, unsigned char *present)
{
    return guarded ? 0 : mincore(start, bytes, present);
}

static const struct {
    const char *name;
    void *function;
} stand_ins[] = {
    {"calloc", (void *)guarded_calloc},
    {"malloc", (void *)guarded_malloc},
    {"pthread_mutex_lock", (void *)guarded_lock},
    {"pthread_mutex_unlock", (void *)guarded_unlock},
    {"sigprocmask", (void *)guarded_mask},
    {"pthread_sigmask", (void *)guarded_mask},
    {"pipe2", (void *)guarded_pipe},
    {"mincore", (void *)guarded_mincore},
};

struct binding {
    uintptr_t *slot, stand_in;
};

static struct elf_object library;
static ARRAY_OF(struct binding) bindings;

static bool find_bindings(long table_tag, long bytes_tag)
{
    const Elf64_Rela *relocations = elf_table(library.map, table_tag);
    const Elf64_Sym *symbols = elf_table(library.map, DT_SYMTAB);
    const char *names = elf_table(library.map, DT_STRTAB);
    for (size_t i = elf_dynamic(library.map, bytes_tag) / sizeof *relocations; i-- > 0;) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        uintptr_t *slot = (uintptr_t *)(library.map->l_addr + relocations[i].r_offset);
        for (size_t k = 0; k < COUNT_OF(stand_ins); k++)
            if (strcmp(stand_ins[k].name, name) == 0 &&
                !array_push(&bindings, (struct binding){slot, (uintptr_t)stand_ins[k].function}))
                return false;
    }
    return true;
}

/* Done before every use, since lazy binding in another thread may overwrite a slot once. */
static bool bind_stand_ins(void)
{
    /* This structure is inside libunwind, which a function's address need not be. */
    if (!bindings.count &&
        !(elf_object_at((uintptr_t)unw_local_addr_space, &library) && library.map->l_name[0] &&
          find_bindings(DT_JMPREL, DT_PLTRELSZ) && find_bindings(DT_RELA, DT_RELASZ)))
        return false;
    for (size_t i = 0; i < bindings.count; i++)
        if (*bindings.items[i].slot != bindings.items[i].stand_in &&
            !elf_overwrite(&library, (uintptr_t)bindings.items[i].slot, bindings.items[i].stand_in))
            return false;
    return bindings.count;
}

struct call {
    void (*body)(void *);
    void *argument;
    bool finished;
};

static void make_call(void *argument)
{
    struct call *call = argument;
    if (__builtin_setjmp(escape) == 0 && bind_stand_ins()) {
        call->body(call->argument);
        call->finished = true;
    }
}

bool unwind_guard_run(void (*body)(void *), void *argument)
{
    struct call call = {body, argument, false};
    int saved_errno = errno;
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    if (lock_try(&turn) || lock_acquire_until(&turn, os_now_ns() + TURN_TIMEOUT_NS)) {
        guarded = true;
        if (stack || (stack = own_map(STACK_BYTES)))
            arch_call_on_stack(&caller, stack + STACK_BYTES, make_call, &call);
        guarded = false;
        lock_release(&turn);
    }
    os_swap_signal_mask(mask);
    errno = saved_errno;
    return call.finished;
}

/* The mutexes guard free lists, which at worst lose one item with the vanished thread. */
void unwind_guard_after_fork_in_child(void)
{
    if (wanted_mutex)
        pthread_mutex_init(wanted_mutex, NULL);
    wanted_mutex = NULL;
    atomic_store_explicit(&turn.state, LOCK_FREE, memory_order_relaxed);
}
