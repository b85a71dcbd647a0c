#include "scan/unwind/modules.h"

#include "base/catalog.h"
#include "base/os.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

static struct catalog modules;

/* Objects that are never unloaded need not be identified again. Most frames lie in these. */
enum { EXECUTABLE, LIBC, OURSELVES, PERMANENT_COUNT };
static const struct module *_Atomic permanent[PERMANENT_COUNT];

static struct range segment_range(const struct module *module, const ElfW(Phdr) * segment)
{
    uintptr_t start = module->identity.bias + segment->p_vaddr;
    return (struct range){start, start + segment->p_memsz};
}

struct range module_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return segment_range(module, &module->segments[i]);
    return (struct range){0};
}

static bool find_segments(struct module *module, const struct dl_find_object *object)
{
    if (object->dlfo_link_map == _r_debug.r_map) {
        module->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        module->segment_count = getauxval(AT_PHNUM);
        return os_is_readable((uintptr_t)module->segments);
    }
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    if (!os_is_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff > os_page_bytes() ||
        header->e_phnum * sizeof(ElfW(Phdr)) > os_page_bytes() - header->e_phoff)
        return false;
    module->segments = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    module->segment_count = header->e_phnum;
    return true;
}

static void read_build_id(struct module *module, struct range notes, size_t alignment)
{
    /* Linkers put the notes in the page of the headers, which is known to be readable. */
    uintptr_t page = align_down(notes.start, os_page_bytes());
    notes.end = min_size(notes.end, page + os_page_bytes());
    if (page != align_down((uintptr_t)module->segments, os_page_bytes()) && !os_is_readable(page))
        return;
    for (uintptr_t at = notes.start; at + sizeof(ElfW(Nhdr)) <= notes.end;) {
        ElfW(Nhdr) note;
        memcpy(&note, (const void *)at, sizeof note);
        uintptr_t name = at + sizeof note, content = align_up(name + note.n_namesz, alignment);
        at = align_up(content + note.n_descsz, alignment);
        if (content + note.n_descsz <= notes.end && note.n_type == NT_GNU_BUILD_ID &&
            note.n_descsz <= MODULE_MAX_BUILD_ID_BYTES && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp((const void *)name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            module->identity.build_id_bytes = note.n_descsz;
            memcpy(module->identity.build_id, (const void *)content, note.n_descsz);
        }
    }
}

static void identify(struct module *module, const char *name)
{
    struct module_identity *identity = &module->identity;
    identity->range.start = UINTPTR_MAX;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        struct range range = segment_range(module, segment);
        if (segment->p_type == PT_LOAD) {
            identity->range.start =
                min_size(identity->range.start, align_down(range.start, os_page_bytes()));
            identity->range.end = max_size(identity->range.end, range.end);
        } else if (segment->p_type == PT_NOTE) {
            read_build_id(module, range, segment->p_align == 8 ? 8 : 4);
        }
    }
    for (; *name; name++)
        identity->name_hash = identity->name_hash * 131 + (uint8_t)*name;
}

/* A relative path is fixed now, before the program can change its directory. */
static catalog_id remember(const struct module *found, const char *name)
{
    size_t name_bytes = strnlen(name, PATH_MAX);
    bool relative = name[0] != '/' && strchr(name, '/');
    catalog_id id =
        catalog_draft(&modules, sizeof *found + name_bytes + 1 + (relative ? PATH_MAX : 0));
    if (!id)
        return 0;
    struct module *module = catalog_at(&modules, id);
    *module = *found;
    module->id = id;
    char *end = module->path;
    if (relative && os_call(SYS_getcwd, end, PATH_MAX) > 0) {
        end += strlen(end);
        *end++ = '/';
    }
    memcpy(end, name, name_bytes);
    return catalog_publish(&modules, id, sizeof module->identity);
}

static void note_if_permanent(const struct module *module)
{
    const uintptr_t inside[PERMANENT_COUNT] = {
        [EXECUTABLE] = getauxval(AT_ENTRY),
        [LIBC] = (uintptr_t)gnu_get_libc_version(),
        [OURSELVES] = (uintptr_t)&modules,
    };
    for (size_t i = 0; i < PERMANENT_COUNT; i++)
        if (range_holds(module->identity.range, inside[i]))
            atomic_store_explicit(&permanent[i], module, memory_order_release);
}

static NOINLINE const struct module *modules_at_slow(uintptr_t address)
{
    struct dl_find_object object;
    struct module found = {0};
    if (_dl_find_object((void *)address, &object) != 0 || !object.dlfo_link_map ||
        !find_segments(&found, &object))
        return NULL;
    const char *name = object.dlfo_link_map->l_name;
    found.identity.bias = object.dlfo_link_map->l_addr;
    found.unwind_index = (uintptr_t)object.dlfo_eh_frame;
    identify(&found, name);

    catalog_id id = catalog_find(&modules, &found.identity, sizeof found.identity);
    if (id)
        return catalog_at(&modules, id);
    if (!(id = remember(&found, name)))
        return NULL;
    note_if_permanent(catalog_at(&modules, id));
    return catalog_at(&modules, id);
}

const struct module *modules_at(uintptr_t address)
{
    for (size_t i = 0; i < PERMANENT_COUNT; i++) {
        const struct module *module = atomic_load_explicit(&permanent[i], memory_order_acquire);
        if (module && range_holds(module->identity.range, address))
            return module;
    }
    return modules_at_slow(address);
}

struct visitor {
    void (*visit)(void *, const struct module *);
    void *argument;
};

static void visit_record(void *argument, catalog_id id)
{
    const struct visitor *visitor = argument;
    visitor->visit(visitor->argument, catalog_at(&modules, id));
}

void modules_each(void (*visit)(void *argument, const struct module *), void *argument)
{
    catalog_each(&modules, visit_record, &(struct visitor){visit, argument});
}

bool module_is_loaded(const struct module *module)
{
    return modules_at(module->identity.range.end - 1) == module;
}

struct range modules_loader_range(void)
{
    const struct module *loader = modules_at(_r_debug.r_brk);
    return loader ? loader->identity.range : (struct range){0};
}
