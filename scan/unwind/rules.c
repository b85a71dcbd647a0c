#include "scan/unwind/rules.h"

#include "base/catalog.h"
#include "base/os.h"
#include "scan/unwind/arch.h"
#include "scan/unwind/guard.h"

#include <libunwind.h>
#include <string.h>

#define KEY_BYTES offsetof(struct unwind_rule, id)

/* A row of the call frame table, as unw_reg_states_iterate() has passed it since libunwind 1.3. The
 * public way to use one, unw_apply_reg_state(), reads the stack unchecked. */
enum { CFA_REGISTER = UNWIND_COLUMNS, CFA_OFFSET, ROW_LENGTH };
enum { ROW_UNDEFINED, ROW_SAME, ROW_AT_CFA, ROW_REGISTER, ROW_EXPRESSION };
struct row {
    unw_word_t return_column;
    char how[ROW_LENGTH];
    unw_word_t value[ROW_LENGTH];
};

/* unw_dyn_info_t. After 1.3 it gained a word before the index, under the same soname. In the wrong
 * layout a search only fails, since it loads from outside the module. */
enum { TABLE_LAYOUTS = 2 };
struct table {
    unw_word_t links[2], start, end, global_pointer;
    int32_t format;
    unw_word_t words[TABLE_LAYOUTS + 3];
};

/* Exported for debuggers and profilers, but in no header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t address, struct table *,
                                       unw_proc_info_t *, int wants_details, void *argument);

/* Damaged data can send libunwind round in a circle. It loads a word for each byte that it reads.
 */
enum { MOST_LOADS = 1 << 17 };

/* libunwind follows the lengths and pointers in .eh_frame blindly. So it is told that they lie in
 * another process, and each of its loads comes through us. */
struct question {
    struct unwind_rule rule;
    uintptr_t readable_page;
    size_t loads;
};

static struct catalog rules;

static bool load_data(struct question *question, uintptr_t address, void *to, size_t bytes)
{
    for (uintptr_t page = align_down(address, os_page_bytes()); page < address + bytes;
         page += os_page_bytes()) {
        if (page != question->readable_page && !os_is_readable(page))
            return false;
        question->readable_page = page;
    }
    if (!range_holds(question->rule.module->identity.range, address) ||
        ++question->loads > MOST_LOADS)
        return false;
    memcpy(to, (const void *)address, bytes);
    return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int writes,
                         void *question)
{
    (void)space;
    return !writes && load_data(question, address, word, sizeof *word) ? 0 : -UNW_EINVAL;
}

/* Only the instruction pointer matters, so every register holds that. */
static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *word,
                           int writes, void *question)
{
    (void)space, (void)number, (void)writes;
    *word = ((const struct question *)question)->rule.address;
    return 0;
}

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function,
                         int wants_details, void *argument)
{
    /* Version 1 of .eh_frame_hdr, with the encodings that every linker chooses. */
    enum { USUAL_FORMAT = 0x3b031b01 };
    struct {
        uint32_t format, frames_at, count;
    } header;
    const struct module *module = ((const struct question *)argument)->rule.module;
    if (!load_data(argument, module->unwind_index, &header, sizeof header) ||
        header.format != USUAL_FORMAT)
        return -UNW_ENOINFO;
    const unw_word_t index[] = {module->unwind_index, header.count,
                                module->unwind_index + sizeof header};
    int result = -UNW_ENOINFO;
    for (size_t first = TABLE_LAYOUTS; first > 0 && result < 0; first--) {
        struct table table = {.start = module->identity.range.start,
                              .end = module->identity.range.end,
                              .format = UNW_INFO_FORMAT_REMOTE_TABLE};
        memcpy(table.words + first, index, sizeof index);
        result = UNW_OBJ(dwarf_search_unwind_table)(space, address, &table, function, wants_details,
                                                    argument);
    }
    if (result >= 0)
        ((struct question *)argument)->rule.function =
            (struct range){function->start_ip, function->end_ip};
    return result;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static int find_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *question)
{
    (void)space, (void)list, (void)question;
    return -UNW_ENOINFO;
}

/* Whether the expression is fp plus an offset of one byte, and then a load if one is wanted. These
 * are the only ones that compilers make. */
static bool is_fp_expression(struct question *question, uintptr_t address, bool load,
                             int32_t *offset)
{
    enum { REGISTER_PLUS = 0x70, LOAD = 0x06 };
    uint8_t bytes[4];
    if (!load_data(question, address, bytes, sizeof bytes) || bytes[0] != 2 + load ||
        bytes[1] != REGISTER_PLUS + UNWIND_FP_COLUMN || bytes[2] >= 0x80 ||
        (load && bytes[3] != LOAD))
        return false;
    *offset = bytes[2] < 0x40 ? bytes[2] : bytes[2] - 0x80;
    return true;
}

static enum unwind_place place_of(struct question *question, const struct row *row, size_t column,
                                  int32_t *offset)
{
    *offset = (int32_t)row->value[column];
    if (row->how[column] == ROW_SAME)
        return UNWIND_IN_REGISTER;
    if (row->how[column] == ROW_AT_CFA)
        return UNWIND_AT_BASE;
    if (row->how[column] == ROW_EXPRESSION &&
        is_fp_expression(question, row->value[column], false, offset))
        return UNWIND_AT_FP;
    return UNWIND_LOST;
}

static enum unwind_base base_of(struct question *question, const struct row *row, int32_t *offset)
{
    unw_word_t source = row->value[CFA_REGISTER];
    *offset = (int32_t)row->value[CFA_OFFSET];
    if (row->how[UNWIND_RETURN_COLUMN] == ROW_UNDEFINED)
        return UNWIND_OUTERMOST;
    if (row->how[CFA_REGISTER] == ROW_REGISTER && source == UNWIND_SP_COLUMN)
        return UNWIND_FROM_SP;
    if (row->how[CFA_REGISTER] == ROW_REGISTER && source == UNWIND_FP_COLUMN)
        return UNWIND_FROM_FP;
    if (row->how[CFA_REGISTER] == ROW_EXPRESSION &&
        is_fp_expression(question, source, true, offset))
        return UNWIND_SAVED;
    return UNWIND_UNKNOWN;
}

/* A negative result ends the iteration. */
static int read_row(void *argument, void *bytes, size_t count, unw_word_t start, unw_word_t end)
{
    struct question *question = argument;
    struct unwind_rule *rule = &question->rule;
    const struct row *row = bytes;
    if (!range_holds((struct range){start, end}, rule->address))
        return 0;
    if (count == sizeof *row && row->return_column == UNWIND_RETURN_COLUMN) {
        rule->base = base_of(question, row, &rule->base_offset);
        rule->return_place = place_of(question, row, UNWIND_RETURN_COLUMN, &rule->return_offset);
        rule->fp_place = place_of(question, row, UNWIND_FP_COLUMN, &rule->fp_offset);
        for (size_t i = 0; i < COUNT_OF(unwind_preserved); i++)
            if (row->how[unwind_preserved[i].column] == ROW_AT_CFA)
                rule->saved_offsets[i] = (int32_t)row->value[unwind_preserved[i].column];
    }
    return -UNW_ESTOPUNWIND;
}

static void ask_libunwind(void *question)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_function,
        .get_dyn_info_list_addr = find_no_generated_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    static unw_addr_space_t space;
    unw_cursor_t cursor;
    if ((space || (space = unw_create_addr_space(&accessors, 0))) &&
        unw_init_remote(&cursor, space, question) == 0)
        unw_reg_states_iterate(&cursor, read_row, question);
}

static bool is_signal_return(uintptr_t pc)
{
    size_t bytes = sizeof UNWIND_SIGNAL_RETURN_CODE - 1;
    return os_is_readable(pc) && os_is_readable(pc + bytes - 1) &&
           memcmp((const void *)pc, UNWIND_SIGNAL_RETURN_CODE, bytes) == 0;
}

static NOINLINE catalog_id learn(const struct module *module, uintptr_t address)
{
    struct question question = {.rule = {.address = address, .module = module}};
    if (is_signal_return(address + 1))
        question.rule.base = UNWIND_SIGNAL;
    else if (module && !unwind_guard_run(ask_libunwind, &question))
        return 0;
    catalog_id id = question.rule.id = catalog_draft(&rules, sizeof question.rule);
    if (!id)
        return 0;
    *(struct unwind_rule *)catalog_at(&rules, id) = question.rule;
    return catalog_publish(&rules, id, KEY_BYTES);
}

const struct unwind_rule *unwind_rules_find(const struct module *module, uintptr_t address)
{
    const uintptr_t key[] = {address, (uintptr_t)module};
    _Static_assert(sizeof key == KEY_BYTES, "a rule begins with its key");
    catalog_id id = catalog_find(&rules, key, sizeof key);
    if (UNLIKELY(!id))
        id = learn(module, address);
    return id ? catalog_at(&rules, id) : NULL;
}

const struct unwind_rule *unwind_rules_by_id(uint32_t id)
{
    return catalog_at(&rules, id);
}
