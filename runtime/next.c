#include "runtime/next.h"

#include "base/check.h"
#include "base/elf.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

enum { MOST_REDIRECTED = 256 };

/* Each is complete before it is counted, and counted before its symbol changes. */
static struct original {
    const Elf64_Sym *symbol;
    Elf64_Addr value;
} originals[MOST_REDIRECTED];
static _Atomic size_t original_count;

static Elf64_Addr original_value(const Elf64_Sym *symbol)
{
    Elf64_Addr value = __atomic_load_n(&symbol->st_value, __ATOMIC_ACQUIRE);
    for (size_t i = 0, count = atomic_load(&original_count); i < count; i++)
        if (originals[i].symbol == symbol)
            return originals[i].value;
    return value;
}

static struct range find_in(const struct link_map *object, const char *name)
{
    const Elf64_Sym *symbol = elf_find_symbol(object, name);
    if (!symbol)
        return (struct range){0};
    uintptr_t start = object->l_addr + original_value(symbol);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return (struct range){start, start + (symbol->st_size ? symbol->st_size : 1)};
    start = ((uintptr_t(*)(unsigned long, void *))start)(getauxval(AT_HWCAP), NULL);
    return (struct range){start, start + 1};
}

static const struct link_map *own_object(void)
{
    const struct link_map *self = _r_debug.r_map;
    while (self && self->l_ld != _DYNAMIC)
        self = self->l_next;
    return self;
}

/* The objects up to libc were loaded with the program and never go, so the walk needs no lock. */
struct range next_find(const char *name)
{
    const struct link_map *self = own_object();
    if (!self)
        return (struct range){0};

    struct range code = {0};
    for (const struct link_map *later = self->l_next; later && !code.start; later = later->l_next)
        code = find_in(later, name);
    /* We follow libc where only another library links us. The program and the vDSO have no path. */
    for (const struct link_map *other = self->l_prev; other && !code.start; other = other->l_prev)
        if (strchr(other->l_name, '/'))
            code = find_in(other, name);
    return code;
}

uintptr_t next_find_first(const char *name)
{
    struct range code = {0};
    for (const struct link_map *map = _r_debug.r_map; map && !code.start; map = map->l_next)
        code = find_in(map, name);
    return code.start;
}

struct range next_find_in_libc(const char *name)
{
    struct elf_object libc;
    bool is_found = elf_object_at((uintptr_t)gnu_get_libc_version(), &libc);
    return is_found ? find_in(libc.map, name) : (struct range){0};
}

bool next_remember(const Elf64_Sym *symbol)
{
    size_t count = atomic_load(&original_count);
    if (count == MOST_REDIRECTED)
        return false;
    originals[count] = (struct original){symbol, symbol->st_value};
    atomic_store(&original_count, count + 1);
    return true;
}

void *next_resolve(void *_Atomic *cache, const char *name, void *stand_in)
{
    void *function = (void *)next_find(name).start;
    if (!function && !(function = stand_in))
        check_fail("the C library has no %s", name);
    atomic_store_explicit(cache, function, memory_order_relaxed);
    return function;
}
