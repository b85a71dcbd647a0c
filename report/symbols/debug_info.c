#include "report/symbols/debug_info.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/memory.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

enum { MAX_NESTING = 128 };

struct code_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
    struct unit *unit;
};

typedef ARRAY(struct code_range) code_ranges;

struct unit {
    Dwarf_Die tree; /* in the .dwo file if the DWARF is split */
    bool indexed;
    code_ranges functions;
};

struct debug_info {
    code_ranges ranges;
    ARRAY(struct unit *) units;
};

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left;
    const struct code_range *b = right;
    return COMPARE(a->start, b->start);
}

static void add_ranges(code_ranges *ranges, Dwarf_Die *die, struct unit *unit)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start != 0 && start < end) /* the linker leaves discarded code at 0 */
            ARRAY_APPEND(*ranges, (struct code_range){start, end, *die, unit});
}

static struct code_range *find_range(const code_ranges *ranges, uint64_t address)
{
    size_t rank = memory_rank(ranges->items, ranges->count, sizeof *ranges->items, address);
    return rank > 0 && address < ranges->items[rank - 1].end ? &ranges->items[rank - 1] : NULL;
}

struct debug_info *debug_info_open(Dwarf *dwarf)
{
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    Dwarf_CU *next = NULL;
    uint8_t type;
    Dwarf_Die die;
    Dwarf_Die split;
    while (dwarf_get_units(dwarf, next, &next, NULL, &type, &die, &split) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit *unit = memory_zeroed(1, sizeof *unit);
        unit->tree = type == DW_UT_skeleton && split.addr ? split : die;
        ARRAY_APPEND(info->units, unit);
        add_ranges(&info->ranges, &die, unit);
    }
    ARRAY_SORT(info->ranges, compare_ranges);
    return info;
}

/* A function may sit inside a namespace, a class or another function. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_ranges(&unit->functions, &die, unit);
        index_functions(unit, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static struct code_range *find_function(struct unit *unit, uint64_t address)
{
    if (!unit->indexed) {
        unit->indexed = true;
        index_functions(unit, &unit->tree, 0);
        ARRAY_SORT(unit->functions, compare_ranges);
    }
    return find_range(&unit->functions, address);
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;
    if (dwarf_child(scope, &die) != 0)
        return false;
    do {
        if (dwarf_haspc(&die, address) == 1) {
            *scope = die;
            return true;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static void set_names(struct frame *frame, Dwarf_Die *die)
{
    const char *linked = string_of(die, DW_AT_linkage_name);
    bool mangled = linked && (strncmp(linked, "_Z", 2) == 0 || strncmp(linked, "_R", 2) == 0);
    frame->bare_name = text_from(string_of(die, DW_AT_name));
    frame->function = mangled ? demangle(linked) : frame->bare_name;
    frame->linkage_name = linked ? demangle_strip(linked) : frame->function;
}

/* Clang records no flags, but describes a function's calls only when it optimises. */
static const char *compiler_of(struct unit *unit, Dwarf_Die *function)
{
    const char *producer = text_from(string_of(&unit->tree, DW_AT_producer));
    bool optimised = dwarf_hasattr(function, DW_AT_call_all_calls) ||
                     dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    return optimised && !strstr(producer, " -") ? text_format("%s -O", producer) : producer;
}

static const char *source_path(Dwarf_Die *unit, const char *file)
{
    const char *folder = string_of(unit, DW_AT_comp_dir);
    if (!file || file[0] == '/' || !folder || folder[0] != '/')
        return text_from(file);
    return text_format("%s/%s", folder, strncmp(file, "./", 2) == 0 ? file + 2 : file);
}

static void set_call_position(struct frame *caller, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    size_t count;
    const char *file = NULL;
    if (dwarf_getsrcfiles(unit, &files, &count) == 0)
        file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
    caller->file = source_path(unit, file);
    caller->line = (uint32_t)number_of(call, DW_AT_call_line);
}

size_t debug_info_find_frames(struct debug_info *info, uint64_t address, struct frame *frames,
                              size_t capacity)
{
    struct code_range *unit = find_range(&info->ranges, address);
    if (!unit)
        return 1;
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        frames[0].file = source_path(&unit->die, dwarf_linesrc(row, NULL, NULL));
        frames[0].line = (uint32_t)line;
    }
    struct code_range *function = find_function(unit->unit, address);
    if (!function)
        return 1;

    ARRAY(Dwarf_Die) calls = {0}; /* outermost first */
    Dwarf_Die scope = function->die;
    ARRAY_APPEND(calls, scope);
    while (calls.count < capacity && enter_scope(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            ARRAY_APPEND(calls, scope);

    frames[0].compiler = compiler_of(unit->unit, &function->die);
    for (size_t i = 0; i < calls.count; i++) {
        Dwarf_Die *call = &calls.items[calls.count - 1 - i];
        set_names(&frames[i], call);
        if (i + 1 < calls.count) {
            frames[i + 1] = frames[i];
            set_call_position(&frames[i + 1], &unit->die, call);
        }
    }
    free(calls.items);
    return calls.count;
}
