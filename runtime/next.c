#include "runtime/next.h"

#include "base/check.h"
#include "base/os.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct symbol_tables {
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Versym *versions;
    const uint32_t *gnu_hash, *sysv_hash;
};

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

static struct symbol_tables tables_of(const struct link_map *object)
{
    struct symbol_tables tables = {0};
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these entries only where the dynamic section is writable. */
        uintptr_t value = entry->d_un.d_ptr;
        const void *table = (void *)(value < object->l_addr ? value + object->l_addr : value);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
    }
    return tables;
}

static bool defines(const struct symbol_tables *tables, uint32_t index, const char *name)
{
    enum { NOT_THE_DEFAULT_VERSION = 0x8000 };
    const Elf64_Sym *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           !(tables->versions && tables->versions[index] & NOT_THE_DEFAULT_VERSION) &&
           strcmp(tables->names + symbol->st_name, name) == 0;
}

static uint32_t search_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;

    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = header + 4 + 2 * filter_words, *hashes = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t entry = hashes[index - first_hashed];
        if ((entry | 1) == (hash | 1) && defines(tables, index, name))
            return index;
        if (entry & 1)
            break;
    }
    return STN_UNDEF;
}

/* Objects with only the old table are rare and small, so it serves just to count the symbols. */
static uint32_t search_all(const struct symbol_tables *tables, const char *name)
{
    for (uint32_t index = 1; tables->sysv_hash && index < tables->sysv_hash[1]; index++)
        if (defines(tables, index, name))
            return index;
    return STN_UNDEF;
}

static const Elf64_Sym *symbol_in(const struct link_map *object, const char *name)
{
    struct symbol_tables tables = tables_of(object);
    if (!tables.symbols || !tables.names)
        return NULL;
    uint32_t index = tables.gnu_hash ? search_gnu_hash(&tables, name) : search_all(&tables, name);
    return index == STN_UNDEF ? NULL : &tables.symbols[index];
}

static struct range find_in(const struct link_map *object, const char *name)
{
    const Elf64_Sym *symbol = symbol_in(object, name);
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

/* Of the segment that holds the address. */
static int protection_at(const struct dl_find_object *object, uintptr_t address)
{
    const Elf64_Ehdr *header = object->dlfo_map_start;
    const Elf64_Phdr *segment = (const void *)((const char *)header + header->e_phoff);
    while (segment->p_type != PT_LOAD ||
           address - object->dlfo_link_map->l_addr - segment->p_vaddr >= segment->p_memsz)
        segment++;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

void next_redirect(const char *name, void *function)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)next_find(name).start, &object) != 0)
        return;
    Elf64_Sym *symbol = (Elf64_Sym *)symbol_in(object.dlfo_link_map, name);
    size_t count = atomic_load(&original_count);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || count == MOST_REDIRECTED)
        return;
    uintptr_t page = align_down((uintptr_t)&symbol->st_value, os_page_bytes());
    int protection = protection_at(&object, (uintptr_t)symbol);
    if (os_call(SYS_mprotect, page, os_page_bytes(), protection | PROT_WRITE) != 0)
        return;
    originals[count] = (struct original){symbol, symbol->st_value};
    atomic_store(&original_count, count + 1);
    __atomic_store_n(&symbol->st_value, (uintptr_t)function - object.dlfo_link_map->l_addr,
                     __ATOMIC_RELEASE);
    os_call(SYS_mprotect, page, os_page_bytes(), protection);
}

/* The GNU table does not say, but the chain that starts last ends with the last symbol. */
static uint32_t symbol_count(const struct symbol_tables *tables)
{
    if (!tables->gnu_hash)
        return tables->sysv_hash ? tables->sysv_hash[1] : 0;
    const uint32_t *header = tables->gnu_hash;
    const uint32_t *buckets = header + 4 + 2 * header[2], *hashes = buckets + header[0];
    uint32_t last = 0;
    for (uint32_t i = 0; i < header[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last && !(hashes[last - header[1]] & 1))
        last++;
    return last + 1;
}

void next_redirect_exports(bool (*is_wanted)(const char *name))
{
    const struct link_map *self = own_object();
    struct symbol_tables tables = self ? tables_of(self) : (struct symbol_tables){0};
    for (uint32_t i = 1, count = symbol_count(&tables); tables.symbols && i < count; i++) {
        const Elf64_Sym *symbol = &tables.symbols[i];
        const char *name = tables.names + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            is_wanted(name))
            next_redirect(name, (void *)(self->l_addr + symbol->st_value));
    }
}

void *next_resolve(void *_Atomic *cache, const char *name)
{
    void *function = (void *)next_find(name).start;
    if (!function)
        check_fail("the C library has no %s", name);
    atomic_store_explicit(cache, function, memory_order_relaxed);
    return function;
}
