#include "scan/unwind/guard.h"

#include "base/arch.h"
#include "base/lock.h"
#include "base/own.h"

#define UNW_LOCAL_ONLY
#include <fcntl.h>
#include <libunwind.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Another of our threads keeps the turn for microseconds, unless it loses its CPU. */
#define TURN_TIMEOUT_NS (500 * MS_NS)

enum { STACK_BYTES = 64 << 10, MUTEX_TRIES = 1000, MAX_BINDINGS = 32 };

typedef void any_fn(void);

static THREAD_LOCAL bool guarded;

/* [turn-blocks-signals] Its holder cannot be stopped, so a stop and the clone find it free. It
 * guards everything below. */
static struct lock turn;

static struct workspace {
    _Alignas(16) char stack[STACK_BYTES];
    struct unwind_data data;
    ucontext_t caller;
    void *escape[5];
    void (*body)(void *, struct unwind_data *);
    void *argument;
    bool finished;
} * workspace;

static pthread_mutex_t *volatile wanted_mutex;

static struct binding {
    any_fn *volatile *slot;
    any_fn *stand_in;
} bindings[MAX_BINDINGS];
static size_t binding_count;
static struct range read_only_imports;

static int guarded_iterate(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    if (!guarded)
        return dl_iterate_phdr(visit, argument);
    const ElfW(Phdr) segments[] = {
        {.p_type = PT_LOAD, .p_memsz = INTPTR_MAX, .p_filesz = INTPTR_MAX},
        {.p_type = PT_GNU_EH_FRAME, .p_vaddr = (uintptr_t)workspace->data.bytes},
    };
    struct dl_phdr_info object = {
        .dlpi_name = "/", .dlpi_phdr = segments, .dlpi_phnum = COUNT_OF(segments)};
    return visit(&object, sizeof object, argument);
}

/* libunwind never holds two of its mutexes, so leaving here leaves none held. */
static int guarded_lock(pthread_mutex_t *mutex)
{
    if (!guarded)
        return pthread_mutex_lock(mutex);
    for (int i = 0; i < MUTEX_TRIES; i++) {
        wanted_mutex = mutex;
        if (pthread_mutex_trylock(mutex) == 0)
            return 0;
        wanted_mutex = NULL;
        arch_relax();
    }
    __builtin_longjmp(workspace->escape, 1);
}

static int guarded_unlock(pthread_mutex_t *mutex)
{
    int result = pthread_mutex_unlock(mutex);
    if (guarded)
        wanted_mutex = NULL;
    return result;
}

/* libc's would unblock the stop signal. */
static int guarded_mask(int how, const sigset_t *mask, sigset_t *old)
{
    return guarded ? 0 : sigprocmask(how, mask, old);
}

/* Whoever first needs the pipe finds that it is not open, and opens it. */
static int guarded_pipe(int ends[2], int flags)
{
    return guarded ? -1 : pipe2(ends, flags);
}

/* It looks for a .debug_frame section in the object's file, and only reads. */
static int guarded_open(const char *path, int flags, mode_t mode)
{
    return guarded ? -1 : open(path, flags, mode);
}

/* It probes whether the call works, which a seccomp filter might punish. */
static int guarded_mincore(void *start, size_t bytes, unsigned char *present)
{
    return guarded ? 0 : mincore(start, bytes, present);
}

static any_fn *stand_in_for(const char *name)
{
    static const struct {
        const char *name;
        any_fn *function;
    } stand_ins[] = {
        {"dl_iterate_phdr", (any_fn *)guarded_iterate},
        {"pthread_mutex_lock", (any_fn *)guarded_lock},
        {"pthread_mutex_unlock", (any_fn *)guarded_unlock},
        {"sigprocmask", (any_fn *)guarded_mask},
        {"pipe2", (any_fn *)guarded_pipe},
        {"open", (any_fn *)guarded_open},
        {"open64", (any_fn *)guarded_open},
        {"mincore", (any_fn *)guarded_mincore},
    };
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (strcmp(stand_ins[i].name, name) == 0)
            return stand_ins[i].function;
    return NULL;
}

static uintptr_t dynamic_number(const struct module *module, long tag)
{
    const ElfW(Dyn) *entry = (const ElfW(Dyn) *)module_segment(module, PT_DYNAMIC).start;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_un.d_val;
}

/* The loader has added the bias to the dynamic section's addresses. */
static void find_bindings_in(const struct module *module, long table_tag, long bytes_tag)
{
    const ElfW(Rela) *relocations = (const ElfW(Rela) *)dynamic_number(module, table_tag);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_number(module, DT_SYMTAB);
    const char *names = (const char *)dynamic_number(module, DT_STRTAB);
    size_t count = dynamic_number(module, bytes_tag) / sizeof *relocations;
    for (size_t i = 0; i < count && binding_count < MAX_BINDINGS; i++) {
        any_fn *stand_in =
            stand_in_for(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name);
        if (stand_in)
            bindings[binding_count++] = (struct binding){
                (any_fn **)(module->identity.bias + relocations[i].r_offset), stand_in};
    }
}

static bool find_bindings(void)
{
    /* A string of libunwind's is inside it, which a function's address need not be. */
    const struct module *module = modules_at((uintptr_t)unw_strerror(UNW_ESUCCESS));
    if (!module || !module->path[0])
        return false;
    find_bindings_in(module, DT_JMPREL, DT_PLTRELSZ);
    find_bindings_in(module, DT_RELA, DT_RELASZ);
    struct range relro = module_segment(module, PT_GNU_RELRO);
    read_only_imports = (struct range){align_down(relro.start, os_page_bytes()),
                                       align_down(relro.end, os_page_bytes())};
    return binding_count > 0;
}

static bool protect_imports(int protection)
{
    return os_call(SYS_mprotect, read_only_imports.start, range_bytes(read_only_imports),
                   protection) == 0;
}

/* Done before every use, since lazy binding in another thread may overwrite a slot once. */
static bool bind_stand_ins(void)
{
    if (!binding_count && !find_bindings())
        return false;
    bool unprotected = false;
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++) {
        if (*binding->slot == binding->stand_in)
            continue;
        if (!unprotected && range_holds(read_only_imports, (uintptr_t)binding->slot) &&
            !(unprotected = protect_imports(PROT_READ | PROT_WRITE)))
            return false;
        *binding->slot = binding->stand_in;
    }
    if (unprotected)
        protect_imports(PROT_READ);
    return true;
}

static void run_body(void *unused)
{
    (void)unused;
    if (__builtin_setjmp(workspace->escape) == 0 && bind_stand_ins()) {
        workspace->body(workspace->argument, &workspace->data);
        workspace->finished = true;
    }
}

static bool run_in_turn(void (*body)(void *, struct unwind_data *), void *argument)
{
    if (!workspace && !(workspace = own_map(sizeof *workspace)))
        return false;
    workspace->body = body;
    workspace->argument = argument;
    workspace->finished = false;
    int saved_errno = errno;
    guarded = true;
    arch_call_on_stack(&workspace->caller, workspace->stack + STACK_BYTES, run_body, NULL);
    guarded = false;
    errno = saved_errno;
    return workspace->finished;
}

bool unwind_guard_run(void (*body)(void *argument, struct unwind_data *data), void *argument)
{
    bool finished = false;
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    if (lock_try(&turn) || lock_acquire_until(&turn, os_now_ns() + TURN_TIMEOUT_NS)) {
        finished = run_in_turn(body, argument);
        lock_release(&turn);
    }
    os_swap_signal_mask(mask);
    return finished;
}

/* The mutexes guard free lists, which at worst lose one item with the vanished thread. */
void unwind_guard_after_fork_in_child(void)
{
    if (wanted_mutex)
        pthread_mutex_init(wanted_mutex, NULL);
    wanted_mutex = NULL;
    atomic_store_explicit(&turn.state, LOCK_FREE, memory_order_relaxed);
}
