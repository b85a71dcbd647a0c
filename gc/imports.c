#include "gc/imports.h"

#include "base/elf.h"
#include "base/os.h"
#include "base/print.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#define LIBGC "libgc.so.1"

/* What the loader exits with when it misses a symbol. */
enum { STATUS_MISSING_SYMBOL = 127 };

struct survey {
    const struct link_map *own, *libgc; /* the second may be NULL */
    bool imported;
};

static bool is_of_interface(const char *name)
{
    return strncmp(name, "GC_", 3) == 0;
}

static const struct link_map *find_by_soname(const char *soname)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const char *names = elf_table(map, DT_STRTAB);
        if (names && strcmp(names + elf_dynamic(map, DT_SONAME), soname) == 0)
            return map;
    }
    return NULL;
}

static void check_import(struct survey *survey, const struct link_map *map, const char *name)
{
    survey->imported = true;
    if (!survey->libgc || !elf_find_symbol(survey->libgc, name) ||
        elf_find_symbol(survey->own, name))
        return;
    print_line("%s needs %s, which libtracegc-gc does not serve: run it on libgc itself",
               map->l_name[0] ? map->l_name : program_invocation_name, name);
    os_call(SYS_exit_group, STATUS_MISSING_SYMBOL);
}

/* Relocations also show a variable that the program has copied, and so defines. */
static void check_relocations(struct survey *survey, const struct link_map *map, long table_tag,
                              long size_tag)
{
    const Elf64_Rela *relocations = elf_table(map, table_tag);
    const Elf64_Sym *symbols = elf_table(map, DT_SYMTAB);
    const char *names = elf_table(map, DT_STRTAB);
    for (size_t i = 0, count = elf_dynamic(map, size_tag) / sizeof *relocations; i < count; i++) {
        size_t index = ELF64_R_SYM(relocations[i].r_info);
        if (index && is_of_interface(names + symbols[index].st_name))
            check_import(survey, map, names + symbols[index].st_name);
    }
}

/* A callback of dl_iterate_phdr(), for the sake of its lock. */
static int check_all(struct dl_phdr_info *first, size_t bytes, void *argument)
{
    (void)first, (void)bytes;
    struct survey *survey = argument;
    *survey = (struct survey){find_by_soname("libtracegc-gc.so.0"), find_by_soname(LIBGC), false};
    if (find_by_soname("libtracegc.so.0")) {
        print_line(
            "libtracegc is loaded beside libtracegc-gc, which has all of it: drop the first");
        os_call(SYS_exit_group, STATUS_MISSING_SYMBOL);
    }
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map != survey->libgc && map != survey->own) {
            check_relocations(survey, map, DT_RELA, DT_RELASZ);
            check_relocations(survey, map, DT_JMPREL, DT_PLTRELSZ);
        }
    }
    return 1;
}

void imports_check(void)
{
    dl_iterate_phdr(check_all, &(struct survey){0});
}

/* The loader passes over a symbol whose value is 0. On some CPUs the table shares its last page
 * with code. */
static void redirect(const struct link_map *libgc, const struct link_map *own)
{
    Elf64_Sym *first = (Elf64_Sym *)elf_table(libgc, DT_SYMTAB);
    Elf64_Sym *end = first + elf_symbol_count(libgc);
    const char *names = elf_table(libgc, DT_STRTAB);
    struct range pages = os_pages_around((struct range){(uintptr_t)first, (uintptr_t)end});
    if (os_call(SYS_mprotect, pages.start, range_bytes(pages), PROT_READ | PROT_WRITE) != 0)
        return;
    for (Elf64_Sym *symbol = first; symbol < end; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || !is_of_interface(names + symbol->st_name))
            continue;
        const Elf64_Sym *ours = elf_find_symbol(own, names + symbol->st_name);
        symbol->st_value = ours ? own->l_addr + ours->st_value - libgc->l_addr : 0;
    }
    os_call(SYS_mprotect, pages.start, range_bytes(pages), PROT_READ | PROT_EXEC);
}

void imports_take_over(void)
{
    struct survey survey = {0};
    dl_iterate_phdr(check_all, &survey);
    /* A program that neither has libgc nor links us may open it later, when we could not act. */
    if (!survey.libgc && !survey.imported) {
        if (dlopen(LIBGC, RTLD_LAZY))
            survey.libgc = find_by_soname(LIBGC);
        else
            dlerror();
    }
    if (survey.libgc)
        redirect(survey.libgc, survey.own);
}
