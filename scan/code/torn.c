#include "scan/code/torn.h"

#include "base/arch.h"
#include "scan/code/walk.h"
#include "scan/unwind/modules.h"

#include <string.h>

enum {
    /* A loop over bytes needs eight rounds to pass a pointer, wherever in it the stop came. */
    MOST_VISITS = 12,
    MOST_INSTRUCTIONS = 1200,
    MOST_STORES = 256,
    MARGIN_BYTES = 8,
    /* An address has six bytes. */
    REACH_BYTES = 5,
};

static struct {
    struct walk walk;
    bool (*is_plain)(void *, uintptr_t);
    range_fn *visit;
    void *argument;
    uint8_t vectors[CODE_VECTORS][CODE_VECTOR_BYTES];
    struct stored {
        struct range range;
        uint8_t bytes[CODE_VECTOR_BYTES];
    } stores[MOST_STORES];
} paper;

static bool read_memory(uint8_t *to, uintptr_t from, size_t bytes)
{
    return paper.is_plain(paper.argument, from) &&
           paper.is_plain(paper.argument, from + bytes - 1) && walk_read(to, from, bytes);
}

static void apply_stores(uint8_t *to, struct range range)
{
    for (const struct stored *store = paper.stores; store < paper.stores + paper.walk.stores;
         store++) {
        struct range part = range_overlap(range, store->range);
        if (range_bytes(part))
            memcpy(to + (part.start - range.start),
                   store->bytes + (part.start - store->range.start), range_bytes(part));
    }
}

static void load(const struct step *step, const struct sum *address)
{
    uint64_t number = 0;
    bool is_vector = step->to >= CODE_FIRST_VECTOR;
    uint8_t *to = is_vector ? paper.vectors[step->to - CODE_FIRST_VECTOR] : (uint8_t *)&number;
    bool known = sum_is_number(address) && read_memory(to, address->constant, step->bytes);
    if (known)
        apply_stores(to, (struct range){address->constant, address->constant + step->bytes});
    if (!is_vector)
        paper.walk.registers[step->to] = known ? sum_of_number(number) : SUM_UNKNOWN;
}

/* Visits each address that has a byte of the store in it, and each aligned word, which glibc may
 * have mangled. An address that only lies beside a store is often stale. */
static void visit_around(struct range stored)
{
    uint8_t copy[CODE_VECTOR_BYTES + 2 * MARGIN_BYTES] = {0};
    struct range around = {stored.start - MARGIN_BYTES, stored.end + MARGIN_BYTES};
    read_memory(copy, around.start, MARGIN_BYTES);
    read_memory(copy + (stored.end - around.start), stored.end, MARGIN_BYTES);
    apply_stores(copy, around);
    uintptr_t shift = (uintptr_t)copy - around.start;
    paper.visit(paper.argument, (struct range){shift + stored.start - REACH_BYTES,
                                               shift + stored.end + REACH_BYTES});
    paper.visit(paper.argument, (struct range){shift + align_down(stored.start, sizeof(uintptr_t)),
                                               shift + align_up(stored.end, sizeof(uintptr_t))});
}

static void store(const struct step *step, uintptr_t address)
{
    struct stored *stored = &paper.stores[paper.walk.stores++];
    stored->range = (struct range){address, address + step->bytes};
    memcpy(stored->bytes,
           step->b >= CODE_FIRST_VECTOR ? (void *)paper.vectors[step->b - CODE_FIRST_VECTOR]
                                        : (void *)&paper.walk.registers[step->b].constant,
           step->bytes);
    visit_around(stored->range);
}

/* On a path that the program will not take, any word may be called. */
static bool is_code(uintptr_t pc)
{
    return modules_at(pc) || paper.is_plain(paper.argument, pc);
}

static void visit_step(struct walk *walk, const struct step *step, uintptr_t pc)
{
    (void)pc;
    const struct sum *address = &walk->registers[step->a];
    if (step->kind == STEP_LOAD)
        load(step, address);
    else if (step->kind == STEP_STORE && sum_is_number(address) && walk->stores < MOST_STORES)
        store(step, address->constant);
}

void torn_each(const ucontext_t *context, bool (*is_plain)(void *argument, uintptr_t address),
               range_fn *visit, void *argument)
{
    uintptr_t registers[CODE_GENERAL_REGISTERS];
    code_load_registers(context, registers);
    paper.walk = (struct walk){.most_visits = MOST_VISITS,
                               .budget = MOST_INSTRUCTIONS,
                               .is_code = is_code,
                               .visit = visit_step};
    for (size_t i = 0; i < CODE_GENERAL_REGISTERS; i++)
        paper.walk.registers[i] = sum_of_number(registers[i]);
    for (unsigned i = 0; i < CODE_VECTORS; i++)
        arch_context_vector(context, i, paper.vectors[i]);
    paper.is_plain = is_plain;
    paper.visit = visit;
    paper.argument = argument;
    walk_from(&paper.walk, arch_context_pc(context));
}
