#include "scan/unwind/modules.h"

#include "base/catalog.h"
#include "base/elf.h"
#include "base/os.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

static struct catalog modules;

/* Objects that are never unloaded need not be identified again. Most frames lie in these. */
enum { EXECUTABLE, LIBC, OURSELVES, PERMANENT_COUNT };
static const struct module *_Atomic permanent[PERMANENT_COUNT];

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

static void keep_if_permanent(const struct module *module)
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
    struct elf_object object;
    if (!elf_object_at(address, &object))
        return NULL;
    struct module found = {
        .identity = {.range = elf_extent(&object, PT_LOAD), .bias = object.map->l_addr},
        .unwind_index = elf_extent(&object, PT_GNU_EH_FRAME).start,
    };
    found.identity.range.start = align_down(found.identity.range.start, os_page_bytes());
    struct range build_id = elf_build_id(&object);
    if (build_id.start && range_bytes(build_id) <= MODULE_MAX_BUILD_ID_BYTES)
        memcpy(found.identity.build_id, (const void *)build_id.start,
               found.identity.build_id_bytes = range_bytes(build_id));
    const char *name = object.map->l_name;
    for (const char *letter = name; *letter; letter++)
        found.identity.name_hash = found.identity.name_hash * 131 + (uint8_t)*letter;

    catalog_id id = catalog_find(&modules, &found.identity, sizeof found.identity);
    if (!id && (id = remember(&found, name)))
        keep_if_permanent(catalog_at(&modules, id));
    return id ? catalog_at(&modules, id) : NULL;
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
