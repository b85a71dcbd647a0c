#include "scan/code/walk.h"

#include "base/os.h"
#include "scan/unwind/arch.h"

#include <string.h>

enum { MOST_FORKS = 512, COUNT_BITS = 4, KNOWN_PAGES = 256, PAGE_BYTES = 4096 };

struct fork {
    uintptr_t pc;
    size_t stores;
    struct sum registers[CODE_GENERAL_REGISTERS];
};

static struct fork forks[MOST_FORKS], dispatch;
static size_t fork_count;

/* By the low bits of the pc: the walk's serial number, and its visits to that instruction. */
static uint16_t visits[1 << 16], serial;

static uintptr_t readable_pages[KNOWN_PAGES];

/* The last comparison, if both sides were numbers. */
static struct {
    bool known, equal, below, less;
} flags;

void walk_forget_pages(void)
{
    memset(readable_pages, 0, sizeof readable_pages);
}

static bool is_readable(uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES, *known = &readable_pages[page % KNOWN_PAGES];
    if (*known != page && os_is_readable(address))
        *known = page;
    return page && *known == page;
}

bool walk_read(void *to, uintptr_t from, size_t bytes)
{
    return is_readable(from) && is_readable(from + bytes - 1) && memcpy(to, (void *)from, bytes);
}

static unsigned visits_to(uintptr_t pc)
{
    unsigned entry = visits[(uint16_t)pc];
    return entry >> COUNT_BITS == serial ? entry % (1 << COUNT_BITS) : 0;
}

static void save(const struct walk *walk, uintptr_t pc, struct fork *fork)
{
    fork->pc = pc;
    fork->stores = walk->stores;
    memcpy(fork->registers, walk->registers, sizeof fork->registers);
}

static void restore(struct walk *walk, const struct fork *fork)
{
    walk->stores = fork->stores;
    memcpy(walk->registers, fork->registers, sizeof fork->registers);
    flags.known = false;
}

static void compare(const struct sum *a, const struct sum *b, size_t bytes)
{
    uint64_t left = a->constant << (64 - 8 * bytes), right = b->constant << (64 - 8 * bytes);
    flags.known = sum_is_number(a) && sum_is_number(b);
    flags.equal = left == right;
    flags.below = left < right;
    flags.less = (int64_t)left < (int64_t)right;
}

/* Without the flags, a loop is likely to go round again. */
static bool is_likely_taken(const struct step *branch, uintptr_t pc)
{
    bool opposite = branch->factor & 1;
    switch (flags.known ? branch->factor - opposite : IF_UNKNOWN) {
    case IF_BELOW:
        return flags.below != opposite;
    case IF_EQUAL:
        return flags.equal != opposite;
    case IF_NOT_ABOVE:
        return (flags.below || flags.equal) != opposite;
    case IF_LESS:
        return flags.less != opposite;
    case IF_NOT_GREATER:
        return (flags.less || flags.equal) != opposite;
    default:
        return (uintptr_t)branch->constant <= pc;
    }
}

/* A jump through a table leaves the frame as it is. A tail call has popped it. */
static uintptr_t jump(const struct walk *walk, const struct sum *target, uintptr_t pc)
{
    const struct sum *sp = &walk->registers[UNWIND_SP_COLUMN];
    bool in_frame = sum_is_simple(sp) && sp->terms[0].place.reg == UNWIND_SP_COLUMN &&
                    (int64_t)sp->constant <= 0;
    if (!sum_is_number(target) && !dispatch.pc && in_frame)
        save(walk, pc, &dispatch);
    return sum_is_number(target) && (!walk->is_code || walk->is_code(target->constant))
               ? target->constant
               : 0;
}

/* Returns where the path goes on, or 0. */
static uintptr_t take_step(struct walk *walk, const struct step *step, uintptr_t pc, uintptr_t next)
{
    walk->visit(walk, step, pc);
    if (step->kind == STEP_LOAD || step->kind == STEP_STORE || step->kind == STEP_USE)
        return next;
    struct sum *to = &walk->registers[step->to];
    const struct sum *a = &walk->registers[step->a], *b = &walk->registers[step->b];
    switch (step->kind) {
    case STEP_SUM:
        *to = sum_add(*a, (uint64_t)step->factor, b);
        to->constant += (uint64_t)step->constant;
        break;
    case STEP_PRODUCT:
        *to = sum_multiply(a, b);
        break;
    case STEP_XOR:
        *to = sum_is_number(a) && sum_is_number(b) ? sum_of_number(a->constant ^ b->constant)
                                                   : SUM_UNKNOWN;
        break;
    case STEP_MASK:
        *to = sum_mask(*a, (uint64_t)step->constant);
        break;
    case STEP_EXTEND:
        *to = sum_extend(*a, step->bytes, step->factor < 0);
        break;
    case STEP_FORGET:
        *to = SUM_UNKNOWN;
        break;
    case STEP_COMPARE:
        compare(a, b, step->bytes);
        break;
    case STEP_BRANCH: {
        bool taken = is_likely_taken(step, pc);
        uintptr_t other = taken ? next : (uintptr_t)step->constant;
        if (fork_count < MOST_FORKS && visits_to(other) < walk->most_visits)
            save(walk, other, &forks[fork_count++]);
        return taken ? (uintptr_t)step->constant : next;
    }
    case STEP_JUMP:
        return jump(walk, a, pc);
    default:
        return 0;
    }
    return next;
}

static bool decode_at(const struct walk *walk, uintptr_t pc, struct instruction *instruction)
{
    uint8_t code[CODE_LONGEST_BYTES] = {0};
    size_t in_page = min_size(sizeof code, PAGE_BYTES - pc % PAGE_BYTES);
    if (!walk_read(code, pc, sizeof code) && !walk_read(code, pc, in_page))
        return false;
    code_decode(code, pc, !range_bytes(walk->function), instruction);
    return true;
}

static void follow_paths(struct walk *walk, uintptr_t pc)
{
    for (struct instruction instruction; walk->budget && (pc || fork_count);) {
        if (!pc) {
            restore(walk, &forks[--fork_count]);
            pc = forks[fork_count].pc;
        }
        /* Only a call that does not return leads off the function's end. */
        if (visits_to(pc) >= walk->most_visits || pc == walk->function.end ||
            !decode_at(walk, pc, &instruction)) {
            pc = 0;
            continue;
        }
        visits[(uint16_t)pc] = (uint16_t)(serial << COUNT_BITS | (visits_to(pc) + 1));
        walk->budget--;
        uintptr_t next = pc + instruction.bytes;
        for (size_t i = 0; i < instruction.count; i++)
            next = take_step(walk, &instruction.steps[i], pc, next);
        pc = next;
    }
}

/* The cases of a switch are among the instructions that no other runs into. */
static void follow_cases(struct walk *walk)
{
    struct instruction instruction;
    bool is_entry = false;
    for (uintptr_t pc = walk->function.start;
         walk->budget && pc < walk->function.end && decode_at(walk, pc, &instruction);
         pc += instruction.bytes) {
        if (is_entry && !visits_to(pc)) {
            restore(walk, &dispatch);
            follow_paths(walk, pc);
        }
        is_entry = instruction.count && instruction.steps[instruction.count - 1].kind >= STEP_JUMP;
    }
}

void walk_from(struct walk *walk, uintptr_t pc)
{
    if (++serial == 1 << (16 - COUNT_BITS)) {
        memset(visits, 0, sizeof visits);
        serial = 1;
    }
    fork_count = dispatch.pc = 0;
    flags.known = false;
    walk->registers[CODE_ZERO] = sum_of_number(0);
    follow_paths(walk, pc);
    if (dispatch.pc)
        follow_cases(walk);
}
