#include "scan/code/biased.h"

#include "base/catalog.h"
#include "scan/code/loop.h"
#include "scan/code/walk.h"

#include <string.h>

enum {
    MOST_INSTRUCTIONS = 8192,
    MOST_ADDRESSES = 640,
    MOST_STORES = 512,
    FILTER_BITS = 14,
    USUAL_FUNCTION_BYTES = 4096,
};

/* Beyond this, a place that a signal interrupted is worked out anew each time. */
#define MOST_KEPT_BYTES (4 * MIB)

struct addresses {
    uint32_t rule, interrupted; /* the key */
    size_t count;
    struct sum sums[MOST_ADDRESSES];
};

static struct catalog known;

static struct addresses found;
static uint8_t seen[1 << FILTER_BITS >> 3]; /* a bit for the hash of each address found */

static struct stored {
    struct place slot;
    size_t bytes;
    struct sum value;
} stores[MOST_STORES];

/* An address has one term that is not scaled, and that the stack's own addresses do not share. */
static bool may_be_address(const struct sum *sum)
{
    bool has_base = false;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (!term->place.is_slot && term->place.reg == UNWIND_SP_COLUMN)
            return false;
        has_base |= term->factor == 1 && !term->place.is_narrow && !term->times.exists;
    }
    return has_base;
}

static void add_address(const struct sum *sum)
{
    if (!may_be_address(sum) || found.count == MOST_ADDRESSES)
        return;
    uint64_t hash = sum->constant + sum->count;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++)
        hash = (hash * 31 + (uint64_t)term->place.offset) * 31 + term->place.reg + term->factor;
    hash = hash * 0x9e3779b97f4a7c15 >> (64 - FILTER_BITS);
    for (size_t i = 0; seen[hash / 8] >> hash % 8 & 1 && i < found.count; i++)
        if (memcmp(&found.sums[i], sum, sizeof *sum) == 0)
            return;
    seen[hash / 8] |= (uint8_t)(1 << hash % 8);
    found.sums[found.count++] = *sum;
}

static bool find_slot(const struct sum *address, struct place *slot)
{
    struct place base = address->terms[0].place;
    *slot = (struct place){(int32_t)address->constant, base.reg, .is_slot = true};
    return sum_is_simple(address) && !base.is_slot && !base.is_narrow &&
           (base.reg == UNWIND_SP_COLUMN || base.reg == UNWIND_FP_COLUMN);
}

static struct sum load(const struct walk *walk, const struct sum *address, size_t bytes)
{
    struct place slot;
    if (!find_slot(address, &slot))
        return SUM_UNKNOWN;
    for (size_t i = walk->stores; i-- > 0;)
        if (place_is(stores[i].slot, slot))
            return stores[i].bytes < bytes ? SUM_UNKNOWN : stores[i].value;
    return sum_extend(sum_of_place(slot), bytes, false);
}

static void store(struct walk *walk, const struct step *step, uintptr_t pc)
{
    struct sum value = step->b < CODE_REGISTERS ? walk->registers[step->b] : SUM_UNKNOWN;
    struct place slot;
    bool in_slot = find_slot(&walk->registers[step->a], &slot);
    if (in_slot && walk->stores < MOST_STORES)
        stores[walk->stores++] = (struct stored){slot, step->bytes, value};
    if (in_slot)
        loop_see_assignment(slot, &value, pc);
    /* What goes into a slot may be a biased base, and may also be an argument or a local pointer.
     */
    if (step->bytes == sizeof(uintptr_t))
        add_address(&value);
}

static void visit_step(struct walk *walk, const struct step *step, uintptr_t pc)
{
    const struct sum *a = &walk->registers[step->a];
    if (step->kind == STEP_USE || step->kind == STEP_LOAD || step->kind == STEP_STORE)
        add_address(a);
    if (step->kind == STEP_LOAD && step->to < CODE_REGISTERS)
        walk->registers[step->to] = load(walk, a, step->bytes);
    else if (step->kind == STEP_STORE)
        store(walk, step, pc);
    else if (step->kind == STEP_EXTEND)
        loop_see_assignment((struct place){.reg = step->to}, a, pc);
    else if (step->kind == STEP_COMPARE)
        loop_see_comparison(a, &walk->registers[step->b], step->bytes, pc);
    else if (step->kind == STEP_BRANCH || (step->kind == STEP_JUMP && sum_is_number(a)))
        loop_see_jump(pc, step->kind == STEP_JUMP ? a->constant : (uintptr_t)step->constant);
}

static void work_out(const struct live_frame *frame)
{
    static struct walk walk;
    walk = (struct walk){.function = frame->rule->function,
                         .most_visits = 2,
                         .budget = MOST_INSTRUCTIONS,
                         .visit = visit_step};
    for (unsigned i = 0; i < CODE_GENERAL_REGISTERS; i++)
        walk.registers[i] = sum_of_place((struct place){.reg = (uint8_t)i});
    /* On both CPUs a call's result comes in register 0. */
    if (!frame->interrupted)
        walk.registers[0] = SUM_UNKNOWN;
    if (!range_bytes(walk.function))
        walk.function = (struct range){frame->pc, frame->pc + USUAL_FUNCTION_BYTES};
    loop_begin(frame->pc);
    memset(seen, 0, sizeof seen);
    found.count = 0;
    walk_from(&walk, frame->pc);
    loop_each_at_bounds(found.sums, found.count, add_address);
    /* A place by itself is a root already. */
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (found.sums[i].count > 1 || found.sums[i].constant)
            found.sums[kept++] = found.sums[i];
    found.count = kept;
}

static const struct addresses *addresses_of(const struct live_frame *frame)
{
    const size_t key_bytes = offsetof(struct addresses, count);
    found.rule = frame->rule->id;
    found.interrupted = frame->interrupted;
    catalog_id id = catalog_find(&known, &found, key_bytes);
    if (id)
        return catalog_at(&known, id);
    work_out(frame);
    size_t bytes = offsetof(struct addresses, sums) + found.count * sizeof *found.sums;
    if ((!frame->interrupted || catalog_bytes(&known) < MOST_KEPT_BYTES) &&
        (id = catalog_draft(&known, bytes))) {
        memcpy(catalog_at(&known, id), &found, bytes);
        catalog_publish(&known, id, key_bytes);
    }
    return &found;
}

/* Multiplies by what the place holds. Whether a 32-bit value has a sign is not kept, so both are
 * tried. */
static bool multiply_by_place(const struct live_frame *frame, struct place place,
                              uint64_t *with_sign, uint64_t *without)
{
    uint64_t value = frame->registers[place.reg];
    uintptr_t slot = value + (uintptr_t)place.offset;
    if (place.is_slot &&
        !(range_holds(frame->slots, slot) && walk_read(&value, slot, sizeof value)))
        return false;
    *with_sign *= place.is_narrow ? (uint64_t)(int32_t)value : value;
    *without *= place.is_narrow ? (uint32_t)value : value;
    return true;
}

static bool evaluate(const struct live_frame *frame, const struct sum *sum, uint64_t *with_sign,
                     uint64_t *without)
{
    *with_sign = *without = sum->constant;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        uint64_t signed_part = term->factor, unsigned_part = term->factor;
        if (!multiply_by_place(frame, term->place, &signed_part, &unsigned_part) ||
            (term->times.exists &&
             !multiply_by_place(frame, term->times, &signed_part, &unsigned_part)))
            return false;
        *with_sign += signed_part;
        *without += unsigned_part;
    }
    return true;
}

void biased_each(const struct live_frame *frame, void (*visit)(void *argument, uintptr_t address),
                 void *argument)
{
    const struct addresses *addresses = addresses_of(frame);
    for (const struct sum *sum = addresses->sums; sum < addresses->sums + addresses->count; sum++) {
        uint64_t with_sign, without;
        if (!evaluate(frame, sum, &with_sign, &without))
            continue;
        visit(argument, with_sign);
        if (without != with_sign)
            visit(argument, without);
    }
}
