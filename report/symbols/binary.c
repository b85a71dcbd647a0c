#include "report/symbols/binary.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/support/table.h"
#include "report/support/text.h"
#include "report/symbols/debug_info.h"
#include "report/symbols/demangle.h"
#include "report/symbols/zstd_sections.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct binary {
    Dwfl_Module *module;
    bool is_libc;
    bool symbols_read;
    ARRAY(struct symbol) symbols[SYMBOL_KIND_COUNT]; /* by address, with their names still raw */
    bool debug_info_read;
    struct debug_info *debug_info; /* null if there is none */
};

static const char *debug_folder;
static char *debug_search_path; /* null for libdw's default */
static struct table binaries;

static const Dwfl_Callbacks callbacks = {
    .find_debuginfo = dwfl_standard_find_debuginfo,
    .section_address = dwfl_offline_section_address,
    .debuginfo_path = &debug_search_path,
};

void binary_set_debug_folder(const char *folder)
{
    debug_folder = folder;
    debug_search_path = memory_format(":.debug:%s:" SYSTEM_DEBUG_FOLDER, folder);
}

static const char *build_id_of(Dwfl_Module *module)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bits, &address);
    return text_hex(bits, length > 0 ? (size_t)length : 0);
}

static Dwfl_Module *open_module(const char *file, const char *path, const char *build_id)
{
    /* The name comes from a snapshot, and merely opening a device or a pipe has effects. */
    struct stat status;
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Dwfl *session = memory_checked(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(session, path, path, fd, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (module && strcmp(build_id_of(module), build_id) == 0)
        return module;
    if (!module)
        close(fd);
    dwfl_end(session);
    return NULL;
}

struct binary *binary_open(const char *file, const char *path, const char *build_id)
{
    const char *key[] = {text_from(path), text_from(build_id)};
    struct binary *binary = table_get(&binaries, key, sizeof key, sizeof *binary, NULL);
    binary->is_libc = strcmp(text_base_name(path), LIBC_SO) == 0;
    if (!binary->module)
        binary->module = open_module(file, path, build_id);
    return binary->module ? binary : NULL;
}

struct binary *binary_open_by_build_id(const char *build_id)
{
    const char *folders[] = {debug_folder, SYSTEM_DEBUG_FOLDER};
    struct binary *binary = NULL;
    for (size_t i = 0; i < 2 && !binary && strlen(build_id) > 2; i++) {
        if (!folders[i])
            continue;
        char *file =
            memory_format("%s/.build-id/%.2s/%s.debug", folders[i], build_id, build_id + 2);
        binary = binary_open(file, file, build_id);
        free(file);
    }
    return binary;
}

/* Of the aliases at one address the last is used, and `strdup` reads better than `__strdup`. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    return order ? order : strcmp(b->name, a->name);
}

/* libdw's own look-up reads the whole table for every address. */
static void read_symbols(struct binary *binary)
{
    binary->symbols_read = true;
    int count = dwfl_module_getsymtab(binary->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &entry, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF || entry.st_size == 0)
            continue;
        struct symbol symbol = {entry.st_value, entry.st_size, name, name};
        int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            ARRAY_APPEND(binary->symbols[SYMBOL_FUNCTION], symbol);
        else if (type == STT_OBJECT)
            ARRAY_APPEND(binary->symbols[SYMBOL_VARIABLE], symbol);
        else if (type == STT_TLS)
            ARRAY_APPEND(binary->symbols[SYMBOL_THREAD_LOCAL], symbol);
    }
    for (int kind = 0; kind < SYMBOL_KIND_COUNT; kind++)
        ARRAY_SORT(binary->symbols[kind], compare_symbols);
}

bool binary_find_symbol(struct binary *binary, enum symbol_kind kind, uint64_t address,
                        struct symbol *found)
{
    if (!binary->symbols_read)
        read_symbols(binary);
    const struct symbol *symbols = binary->symbols[kind].items;
    size_t rank = memory_rank(symbols, binary->symbols[kind].count, sizeof *symbols, address);
    if (rank == 0 || address - symbols[rank - 1].start >= symbols[rank - 1].bytes)
        return false;
    *found = symbols[rank - 1];
    found->linkage_name = demangle_strip(found->name);
    found->name = demangle(found->name);
    return true;
}

static Dwarf *open_dwarf(Dwfl_Module *module)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_CU *first_unit;
    if (dwarf && dwarf_get_units(dwarf, NULL, &first_unit, NULL, NULL, NULL, NULL) == 0)
        return dwarf;
    const char *debug_file = NULL;
    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
    int fd = debug_file ? open(debug_file, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return zstd_sections_unpack(dwfl_module_getelf(module, &bias));
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    dwarf = zstd_sections_unpack(elf);
    elf_end(elf);
    close(fd);
    return dwarf;
}

size_t binary_find_frames(struct binary *binary, uint64_t address,
                          struct frame frames[BINARY_MAX_INLINE_DEPTH])
{
    /* Every stack ends in these, and unpacking libc's debug information for them alone would take
     * longer than most checked programs run. */
    struct symbol symbol;
    bool named = binary_find_symbol(binary, SYMBOL_FUNCTION, address, &symbol);
    frames[0] = frame_blank();
    if (named && binary->is_libc && stack_is_start_up(symbol.name)) {
        frames[0].function = frames[0].linkage_name = symbol.name;
        return 1;
    }
    if (!binary->debug_info_read) {
        binary->debug_info_read = true;
        Dwarf *dwarf = open_dwarf(binary->module);
        binary->debug_info = dwarf ? debug_info_open(dwarf) : NULL;
    }
    size_t count = 1;
    if (binary->debug_info)
        count =
            debug_info_find_frames(binary->debug_info, address, frames, BINARY_MAX_INLINE_DEPTH);

    /* GCC's debug information gives a C++ function with internal linkage only its bare name. */
    struct frame *outermost = &frames[count - 1];
    if (named && !strchr(outermost->function, '(') &&
        (!*outermost->function || strchr(symbol.name, '(')))
        outermost->function = symbol.name;
    if (named)
        outermost->linkage_name = symbol.linkage_name;
    return count;
}
