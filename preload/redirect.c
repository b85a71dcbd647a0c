/* The one place that rewrites libc's symbol table. A library that is opened with RTLD_DEEPBIND, or
 * dlsym() on libc's handle, looks there first, and would miss our wrappers and free(). */
#include "base/elf.h"
#include "base/glibc.h"
#include "base/proc_text.h"
#include "runtime/allocate.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* The exported names may lead to the program's own allocator, so these stand in for them. */
static void free_any(void *block)
{
    release(block);
}

static void *realloc_any(void *block, size_t bytes)
{
    return block ? resize_slow(block, bytes, __builtin_return_address(0)) : allocate(bytes);
}

static size_t usable_bytes_of_any(void *block)
{
    return block ? usable_bytes_slow(block) : 0;
}

/* Whoever asks libc for its allocator gets that, and C++'s operators follow malloc() and free(). */
static bool wraps_a_call(const char *name)
{
    static const char *const others[] = {
        "mall",    "calloc",   "realloc",        "free",          "cfree",   "valloc", "pvalloc",
        "__libc_", "memalign", "posix_memalign", "aligned_alloc", "tracegc", "__lsan", "_Z",
        "nallocx", NULL};
    return !proc_text_starts_any(name, others);
}

static void redirect_in(uintptr_t definition, const char *name, void *function)
{
    struct elf_object next;
    if (!elf_object_at(definition, &next))
        return;
    const Elf64_Sym *symbol = elf_find_symbol(next.map, name);
    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && next_remember(symbol))
        elf_overwrite(&next, (uintptr_t)&symbol->st_value, (uintptr_t)function - next.map->l_addr);
}

/* Before glibc 2.34, libpthread has definitions of its own, which come before libc's. */
static void redirect(const char *name, void *function)
{
    uintptr_t next = next_find(name).start, in_libc = next_find_in_libc(name).start;
    redirect_in(next, name, function);
    struct elf_object object;
    if (in_libc != next && elf_object_at(next, &object) &&
        strstr(object.map->l_name, "/libpthread"))
        redirect_in(in_libc, name, function);
}

/* Makes libc's symbol table lead to us, for each function that takes a block or that we wrap. */
static void redirect_libc(void)
{
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    redirect("free", (void *)free_any);
    redirect("realloc", (void *)realloc_any);
    redirect("malloc_usable_size", (void *)usable_bytes_of_any);
    struct elf_object self;
    if (!elf_object_at((uintptr_t)redirect, &self))
        return;
    const Elf64_Sym *symbols = elf_table(self.map, DT_SYMTAB);
    const char *names = elf_table(self.map, DT_STRTAB);
    for (uint32_t i = 1, count = elf_symbol_count(self.map); i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            wraps_a_call(names + symbols[i].st_name))
            redirect(names + symbols[i].st_name, (void *)(self.map->l_addr + symbols[i].st_value));
}

/* The last two are empty, so dlsym() goes on from them to libc. */
static bool names_libc(const char *path)
{
    static const char *const names[] = {"libc.so", "libpthread.so", "librt.so", NULL};
    const char *slash = path ? strrchr(path, '/') : NULL;
    return path && proc_text_starts_any(slash ? slash + 1 : path, names);
}

/* The loader goes by its caller's address, for $ORIGIN and the search path: hence the tail call. */
EXPORT void *dlopen(const char *path, int flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags & RTLD_DEEPBIND || names_libc(path)) {
        /* Before glibc 2.34, a program without threads may have no pthread_once(). */
        if (glibc_is_single_threaded())
            redirect_libc();
        else
            NEXT(pthread_once)(&once, redirect_libc);
    }
    void *(*next)(const char *, int) = NEXT(dlopen);
    TAIL_CALL return next(path, flags);
}
