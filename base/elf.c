#include "base/elf.h"

#include "base/glibc.h"
#include "base/os.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* struct dl_find_object, which came with glibc 2.35. */
struct found_object {
    uint64_t flags;
    uintptr_t start, end;
    const struct link_map *map;
    uintptr_t rest[8];
};
GLIBC_OPTIONAL(int find_object(uintptr_t, struct found_object *), find_object, _dl_find_object);

static bool find_segments(const struct link_map *map, uintptr_t start, struct elf_object *object)
{
    object->map = map;
    if (map == _r_debug.r_map) {
        object->segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
        object->segment_count = getauxval(AT_PHNUM);
        return os_is_readable((uintptr_t)object->segments);
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
    if (!os_is_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    object->segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    object->segment_count = header->e_phnum;
    return header->e_phoff <= os_page_bytes() &&
           header->e_phnum * sizeof(Elf64_Phdr) <= os_page_bytes() - header->e_phoff;
}

/* The objects up to the loader came with the program, and never go. Another thread may be freeing
 * the record of any later one, so no pointer in that is trusted. */
static const struct link_map *nearest_below(uintptr_t address)
{
    enum { MOST_OBJECTS = 1 << 16 };
    const struct link_map *map = _r_debug.r_map, *nearest = NULL;
    bool is_permanent = true;
    for (size_t count = 0; count < MOST_OBJECTS && (map = map->l_next); count++) {
        if (!is_permanent &&
            !(os_is_readable((uintptr_t)map) && os_is_readable((uintptr_t)&map->l_next)))
            break;
        if (map->l_addr <= address && (!nearest || map->l_addr > nearest->l_addr))
            nearest = map;
        is_permanent &= map->l_addr != _r_debug.r_ldbase;
    }
    return nearest;
}

static bool is_at(uintptr_t address, const struct link_map *map, struct elf_object *object)
{
    return map && map->l_addr % os_page_bytes() == 0 && find_segments(map, map->l_addr, object) &&
           elf_extent(object, PT_DYNAMIC).start == (uintptr_t)map->l_ld &&
           range_holds(os_pages_around(elf_extent(object, PT_LOAD)), address);
}

bool elf_search_objects(uintptr_t address, struct elf_object *object)
{
    return _r_debug.r_map && (is_at(address, nearest_below(address), object) ||
                              is_at(address, _r_debug.r_map, object));
}

bool elf_object_at(uintptr_t address, struct elf_object *object)
{
    struct found_object found;
    if (!find_object)
        return elf_search_objects(address, object);
    /* Of an object with gaps that the kernel mapped, the loader gives only the one segment. */
    return find_object(address, &found) == 0 && found.map &&
           (find_segments(found.map, found.start, object) || is_at(address, found.map, object));
}

static struct range range_of(const struct elf_object *object, size_t index)
{
    uintptr_t start = object->map->l_addr + object->segments[index].p_vaddr;
    return (struct range){start, start + object->segments[index].p_memsz};
}

struct range elf_extent(const struct elf_object *object, uint32_t type)
{
    struct range all = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < object->segment_count; i++) {
        struct range one = range_of(object, i);
        if (object->segments[i].p_type == type)
            all = (struct range){min_size(all.start, one.start), max_size(all.end, one.end)};
    }
    return all.end ? all : (struct range){0};
}

struct range elf_build_id(const struct elf_object *object)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        /* Linkers put the notes in the page of the headers, which is known to be readable. */
        struct range notes = range_of(object, i);
        uintptr_t page = align_down(notes.start, os_page_bytes());
        size_t alignment = object->segments[i].p_align == 8 ? 8 : 4;
        notes.end = min_size(notes.end, page + os_page_bytes());
        if (object->segments[i].p_type != PT_NOTE ||
            ((uintptr_t)object->segments - page >= os_page_bytes() && !os_is_readable(page)))
            continue;
        for (uintptr_t at = notes.start; at + sizeof(Elf64_Nhdr) <= notes.end;) {
            Elf64_Nhdr note;
            memcpy(&note, (const void *)at, sizeof note);
            uintptr_t name = at + sizeof note, content = align_up(name + note.n_namesz, alignment);
            at = align_up(content + note.n_descsz, alignment);
            if (content + note.n_descsz <= notes.end && note.n_type == NT_GNU_BUILD_ID &&
                note.n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp((const void *)name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return (struct range){content, content + note.n_descsz};
        }
    }
    return (struct range){0};
}

bool elf_overwrite(const struct elf_object *object, uintptr_t address, uintptr_t value)
{
    size_t page = os_page_bytes();
    struct range relro = elf_extent(object, PT_GNU_RELRO);
    relro = (struct range){align_down(relro.start, page), align_down(relro.end, page)};
    uint32_t flags = 0;
    for (size_t i = 0; i < object->segment_count && !range_holds(relro, address); i++)
        if (object->segments[i].p_type == PT_LOAD && range_holds(range_of(object, i), address))
            flags = object->segments[i].p_flags;
    int protection = PROT_READ | (flags & PF_X ? PROT_EXEC : 0);
    if (!(flags & PF_W) &&
        os_call(SYS_mprotect, align_down(address, page), page, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    if (!(flags & PF_W))
        os_call(SYS_mprotect, align_down(address, page), page, protection);
    return true;
}

uintptr_t elf_dynamic(const struct link_map *map, long tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static size_t distance(uintptr_t a, uintptr_t b)
{
    return min_size(a - b, b - a);
}

/* The loader relocates these entries only where the dynamic section is writable. The right address
 * is the one near that section: gVisor's vDSO is linked far above where it lies. */
const void *elf_table(const struct link_map *map, long tag)
{
    uintptr_t value = elf_dynamic(map, tag), moved = value + map->l_addr,
              near = (uintptr_t)map->l_ld;
    return (const void *)(value && distance(moved, near) < distance(value, near) ? moved : value);
}

struct gnu_hash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    uint64_t filter[]; /* then the buckets, and the hashes of the symbols */
};

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const uint32_t *)(table->filter + table->filter_words);
}

/* The symbol after the chain that starts at this one. The last hash of a chain is odd. */
static uint32_t end_of_chain(const struct gnu_hash *table, uint32_t index)
{
    while (index && !(buckets_of(table)[table->bucket_count + index - table->first_hashed] & 1))
        index++;
    return index + 1;
}

/* The GNU table does not say, but the chain that starts last ends with the last symbol. */
uint32_t elf_symbol_count(const struct link_map *map)
{
    const struct gnu_hash *table = elf_table(map, DT_GNU_HASH);
    const uint32_t *old_table = elf_table(map, DT_HASH);
    if (!table)
        return old_table ? old_table[1] : 0;
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++)
        last = (uint32_t)max_size(last, buckets_of(table)[i]);
    return end_of_chain(table, last);
}

struct symbols {
    const Elf64_Sym *items;
    const char *names;
    size_t names_bytes;
    const Elf64_Versym *versions; /* or NULL */
};

static const Elf64_Sym *search(struct symbols symbols, size_t first, size_t end, const char *name)
{
    enum { NOT_THE_DEFAULT_VERSION = 0x8000 };
    size_t name_bytes = strlen(name) + 1;
    for (size_t i = first; symbols.items && symbols.names && i < end; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
            !(symbols.versions && symbols.versions[i] & NOT_THE_DEFAULT_VERSION) &&
            symbol->st_name + name_bytes <= symbols.names_bytes &&
            memcmp(symbols.names + symbol->st_name, name, name_bytes) == 0)
            return symbol;
    }
    return NULL;
}

const Elf64_Sym *elf_find_symbol(const struct link_map *map, const char *name)
{
    struct symbols symbols = {elf_table(map, DT_SYMTAB), elf_table(map, DT_STRTAB),
                              elf_dynamic(map, DT_STRSZ), elf_table(map, DT_VERSYM)};
    const struct gnu_hash *table = elf_table(map, DT_GNU_HASH);
    /* Objects with only the old table are rare and small, so it serves just to count the symbols.
     */
    if (!table || !table->bucket_count)
        return search(symbols, 0, elf_symbol_count(map), name);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t first = buckets_of(table)[hash % table->bucket_count];
    return search(symbols, first, end_of_chain(table, first), name);
}

/* The loader never reads the section headers, so a program can run with any rubbish in them. */
static const void *part_of(struct range file, uint64_t offset, uint64_t bytes, size_t alignment)
{
    bool inside = offset <= range_bytes(file) && bytes <= range_bytes(file) - offset;
    return inside && offset % alignment == 0 ? (const void *)(file.start + offset) : NULL;
}

const Elf64_Sym *elf_find_in_file(struct range file, uintptr_t entry, const char *name)
{
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header, 1);
    if (!header || header->e_entry != entry)
        return NULL;
    const Elf64_Shdr *sections =
        part_of(file, header->e_shoff, header->e_shnum * sizeof *sections, _Alignof(Elf64_Shdr));
    for (const Elf64_Shdr *table = sections; table && table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[table->sh_link];
        struct symbols symbols = {
            part_of(file, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym)),
            part_of(file, names->sh_offset, names->sh_size, 1), names->sh_size, NULL};
        return search(symbols, table->sh_info, table->sh_size / sizeof(Elf64_Sym), name);
    }
    return NULL;
}
