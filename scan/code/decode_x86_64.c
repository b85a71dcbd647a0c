#include "scan/code/decode.h"

#if defined(__x86_64__)

#include "scan/code/fields_x86_64.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9 };
enum operation { ADD, OR, ADC, SBB, AND, SUB, XOR, CMP };

void code_load_registers(const ucontext_t *context, uintptr_t registers[CODE_GENERAL_REGISTERS])
{
    static const uint8_t places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[places[i]];
}

static unsigned general(int number)
{
    static const uint8_t first[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return number < 0 ? CODE_ZERO : number < 8 ? first[number] : (unsigned)number & 15;
}

/* An operand is a register, or CODE_ADDRESS for the memory at that address. AH and its like are not
 * modelled. */
static unsigned operand(const struct fields *in, int number, size_t bytes)
{
    return bytes == 1 && !in->has_rex && number >= 4 ? CODE_LEFT : general(number);
}

static unsigned either(const struct fields *in, size_t bytes)
{
    return in->in_memory ? CODE_ADDRESS : operand(in, in->rm, bytes);
}

/* Returns the register that has the operand's value. */
static unsigned fetch(struct instruction *out, unsigned from, size_t bytes, unsigned spare)
{
    if (from == CODE_ADDRESS)
        emit(out, STEP_LOAD, spare, CODE_ADDRESS, CODE_ZERO, bytes);
    return from == CODE_ADDRESS ? spare : from;
}

static void assign(struct instruction *out, unsigned to, unsigned value, size_t bytes)
{
    if (to == CODE_ADDRESS)
        emit(out, STEP_STORE, 0, CODE_ADDRESS, value, bytes);
    else
        emit_extend(out, to, value, bytes, false);
}

static unsigned constant(struct instruction *out, int64_t value)
{
    emit_add(out, CODE_RIGHT, CODE_ZERO, value);
    return CODE_RIGHT;
}

static void forget(struct instruction *out, unsigned to, size_t bytes)
{
    emit(out, STEP_FORGET, CODE_LEFT, 0, 0, 0);
    assign(out, to, CODE_LEFT, bytes);
}

static void scale(struct instruction *out, unsigned to, unsigned from, int64_t factor, size_t bytes)
{
    emit_sum(out, CODE_LEFT, CODE_ZERO, factor, fetch(out, from, bytes, CODE_LEFT), 0);
    assign(out, to, CODE_LEFT, bytes);
}

static void calculate(struct instruction *out, enum operation operation, unsigned to,
                      unsigned right, size_t bytes)
{
    unsigned left = fetch(out, to, bytes, CODE_LEFT);
    if (operation == CMP || operation == SUB)
        emit(out, STEP_COMPARE, 0, left, right, bytes);
    if (operation == CMP)
        return;
    if (operation == ADD || operation == SUB || (operation == XOR && left == right))
        emit_sum(out, CODE_LEFT, left, operation == ADD ? 1 : -1, right, 0);
    else
        emit(out, operation == XOR ? STEP_XOR : STEP_FORGET, CODE_LEFT, left, right, 0);
    if (operation != SUB)
        emit(out, STEP_COMPARE, 0, CODE_LEFT, CODE_ZERO, bytes);
    assign(out, to, CODE_LEFT, bytes);
}

static void push(struct instruction *out, unsigned value)
{
    emit_add(out, RSP, RSP, -8);
    emit(out, STEP_STORE, 0, RSP, value, 8);
}

static void pop(struct instruction *out, unsigned to)
{
    emit(out, STEP_LOAD, to, RSP, CODE_ZERO, 8);
    emit_add(out, RSP, RSP, 8);
}

/* Only the result is forgotten: GCC keeps values in any register that a known callee spares. */
static void call(struct instruction *out, unsigned target, uintptr_t next, bool follows)
{
    static const uint8_t arguments[] = {RDI, RSI, RDX, RCX, R8, R9};
    for (size_t i = 0; !follows && i < COUNT_OF(arguments); i++)
        emit(out, STEP_USE, 0, arguments[i], 0, 0);
    emit(out, STEP_FORGET, RAX, 0, 0, 0);
    if (follows) {
        emit_add(out, CODE_ADDRESS, CODE_ZERO, (int64_t)next);
        push(out, CODE_ADDRESS);
        emit(out, STEP_JUMP, 0, target, 0, 0);
    }
}

static bool decode_transfer(const struct fields *in, uintptr_t next, bool follows,
                            struct instruction *out)
{
    uintptr_t target = next + (uintptr_t)in->immediate;
    unsigned opcode = in->opcode, group = opcode == 0xff ? in->reg & 7 : 0;
    if (opcode >> 4 == 7 || opcode >> 4 == (MAP_0F | 0x80) >> 4) {
        emit_branch(out, (opcode & 14) == 8 ? IF_LESS + (opcode & 1) : opcode & 15, target);
    } else if (opcode == 0xe8 || group == 2) {
        call(out, group ? fetch(out, either(in, 8), 8, CODE_RIGHT) : constant(out, (int64_t)target),
             next, follows);
    } else if (opcode == 0xe9 || opcode == 0xeb || group == 4) {
        emit(out, STEP_JUMP, 0,
             group ? fetch(out, either(in, 8), 8, CODE_RIGHT) : constant(out, (int64_t)target), 0,
             0);
    } else if (opcode == 0xc3) {
        emit(out, STEP_USE, 0, RAX, 0, 0);
        pop(out, CODE_RIGHT);
        emit(out, follows ? STEP_JUMP : STEP_END, 0, CODE_RIGHT, 0, 0);
    } else if (opcode == (MAP_0F | 0x05)) { /* syscall */
        call(out, 0, next, false);
    } else if (opcode == 0xcc || opcode == 0xf4 || opcode == (MAP_0F | 0x0b)) {
        emit(out, STEP_END, 0, 0, 0, 0);
    } else {
        return false;
    }
    return true;
}

/* The opcodes that share an operation among several widths and operands. */
static void decode_group(const struct fields *in, size_t bytes, struct instruction *out)
{
    unsigned to = either(in, bytes), which = in->reg & 7;
    switch (in->opcode | 1) {
    case 0x81:
    case 0x83:
        /* Rounding an address down leaves it near enough. */
        if (which != AND || in->immediate >= 0)
            calculate(out, which, to, constant(out, in->immediate), bytes);
        break;
    case 0xc1:
    case 0xd1:
        if (which == 4)
            scale(out, to, to,
                  (int64_t)((uint64_t)1 << (in->opcode < 0xd0 ? in->immediate & 63 : 1)), bytes);
        else
            forget(out, to, bytes);
        break;
    case 0xf7:
        if (which == 2 || which == 3) { /* not, neg */
            emit_sum(out, CODE_LEFT, CODE_ZERO, -1, fetch(out, to, bytes, CODE_LEFT),
                     (int)which - 3);
            assign(out, to, CODE_LEFT, bytes);
        } else if (which > 3) {
            forget(out, RAX, 8);
            forget(out, RDX, 8);
        } else {
            emit(out, STEP_FORGET, CODE_LEFT, 0, 0, 0);
            emit(out, STEP_COMPARE, 0, CODE_LEFT, CODE_ZERO, 8);
        }
        break;
    default: /* inc, dec, push */
        if (which < 2)
            calculate(out, ADD, to, constant(out, which ? -1 : 1), bytes);
        else
            push(out, fetch(out, to, 8, CODE_LEFT));
    }
}

/* The bytes that a vector load or store moves, or 0. */
static size_t vector_move_bytes(const struct fields *in)
{
    switch (in->opcode ^ MAP_0F) {
    case 0x10 ... 0x11:
        return in->prefix == 0xf3 ? 4 : in->prefix == 0xf2 ? 8 : in->vector_bytes;
    case 0x28 ... 0x29:
    case 0x2b:
    case 0x6f:
    case 0x7f:
    case 0xe7:
        return in->vector_bytes;
    case 0x6e:
    case 0x7e:
        return in->prefix == 0xf3 || in->width == 8 ? 8 : 4;
    case 0xd6:
        return 8;
    default:
        return 0;
    }
}

static void decode_vector_move(const struct fields *in, struct instruction *out)
{
    unsigned low = in->opcode & 0xff, vector = CODE_FIRST_VECTOR + (unsigned)in->reg;
    size_t bytes = vector_move_bytes(in);
    bool loads = low == 0x10 || low == 0x28 || low >> 4 == 6 || (low == 0x7e && in->prefix == 0xf3);
    if (bytes && in->in_memory)
        emit(out, loads ? STEP_LOAD : STEP_STORE, vector, CODE_ADDRESS, vector, bytes);
    else if (bytes && low == 0x7e && !loads)
        forget(out, general(in->rm), 8);
}

static void decode_data(const struct fields *in, uintptr_t pc, struct instruction *out)
{
    unsigned opcode = in->opcode;
    size_t bytes = opcode & 1 ? in->width : 1, width = in->width;
    unsigned reg = operand(in, in->reg, bytes), rm = either(in, bytes), whole = general(in->reg);
    switch (opcode) {
    case 0x00 ... 0x3d:
        if (opcode & 4)
            calculate(out, opcode >> 3, RAX, constant(out, in->immediate), bytes);
        else
            calculate(out, opcode >> 3, opcode & 2 ? reg : rm,
                      fetch(out, opcode & 2 ? rm : reg, bytes, CODE_RIGHT), bytes);
        break;
    case 0x50 ... 0x57:
        push(out, general(in->rm));
        break;
    case 0x58 ... 0x5f:
        pop(out, general(in->rm));
        break;
    case 0x63:
        emit_extend(out, whole, fetch(out, either(in, 4), 4, CODE_LEFT), 4, true);
        break;
    case 0x68:
    case 0x6a:
        push(out, constant(out, in->immediate));
        break;
    case 0x69:
    case 0x6b:
        scale(out, whole, rm, in->immediate, width);
        break;
    case 0x80 ... 0x83:
    case 0xc0 ... 0xc1:
    case 0xd0 ... 0xd1:
    case 0xf6 ... 0xf7:
    case 0xfe ... 0xff:
        decode_group(in, bytes, out);
        break;
    case 0x84 ... 0x85: /* test */
        emit(out, reg == rm ? STEP_EXTEND : STEP_FORGET, CODE_LEFT, reg, 0, 8);
        emit(out, STEP_COMPARE, 0, CODE_LEFT, CODE_ZERO, bytes);
        break;
    case 0x86 ... 0x87: /* xchg */
        emit_add(out, CODE_RIGHT, fetch(out, rm, bytes, CODE_LEFT), 0);
        assign(out, rm, reg, bytes);
        assign(out, reg, CODE_RIGHT, bytes);
        break;
    case 0x88 ... 0x8b:
        assign(out, opcode & 2 ? reg : rm, fetch(out, opcode & 2 ? rm : reg, bytes, CODE_LEFT),
               bytes);
        break;
    case 0x8d:
        assign(out, whole, CODE_ADDRESS, width);
        break;
    case 0x98:
        emit_extend(out, RAX, RAX, width / 2, true);
        break;
    case 0xa4 ... 0xa5: /* movs */
        emit(out, STEP_LOAD, CODE_LEFT, RSI, 0, bytes);
        emit(out, STEP_STORE, 0, RDI, CODE_LEFT, bytes);
        emit_add(out, RSI, RSI, (int64_t)bytes);
        emit_add(out, RDI, RDI, (int64_t)bytes);
        if (in->prefix == 0xf3)
            emit_branch(out, IF_UNKNOWN, pc);
        break;
    case 0xb0 ... 0xbf:
        bytes = opcode & 8 ? width : 1;
        assign(out, operand(in, in->rm, bytes), constant(out, in->immediate), bytes);
        break;
    case 0xc6 ... 0xc7:
        assign(out, rm, constant(out, in->immediate), bytes);
        break;
    case 0xc9: /* leave */
        emit_add(out, RSP, RBP, 0);
        pop(out, RBP);
        break;
    case 0xd2 ... 0xd3:
    case MAP_0F + 0x90 ... MAP_0F + 0x9f:
        forget(out, either(in, opcode == 0xd3 ? width : 1), opcode == 0xd3 ? width : 1);
        break;
    case MAP_0F + 0xaf:
        emit(out, STEP_PRODUCT, CODE_LEFT, whole, fetch(out, rm, width, CODE_RIGHT), 0);
        assign(out, whole, CODE_LEFT, width);
        break;
    case MAP_0F + 0xb6 ... MAP_0F + 0xb7:
    case MAP_0F + 0xbe ... MAP_0F + 0xbf:
        bytes = 1 + (opcode & 1);
        emit_extend(out, whole, fetch(out, either(in, bytes), bytes, CODE_LEFT), bytes, opcode & 8);
        break;
    default:
        decode_vector_move(in, out);
    }
}

void code_decode(const uint8_t *code, uintptr_t pc, bool follows_calls, struct instruction *out)
{
    struct fields in;
    bool valid = fields_split(code, pc, &in);
    out->bytes = in.bytes;
    out->count = 0;
    bool is_hint = in.opcode == (MAP_0F | 0x0d) || in.opcode >> 3 == (MAP_0F | 0x18) >> 3;
    if (!valid)
        emit(out, STEP_END, 0, 0, 0, 0);
    if (!valid || is_hint)
        return;
    if (in.segmented)
        emit(out, STEP_FORGET, CODE_ADDRESS, 0, 0, 0);
    else if (in.in_memory)
        emit_sum(out, CODE_ADDRESS, general(in.base), in.scale, general(in.index), in.displacement);
    if (in.in_memory && in.opcode != 0x8d)
        emit(out, STEP_USE, 0, CODE_ADDRESS, 0, 0);
    if (!decode_transfer(&in, pc + in.bytes, follows_calls, out))
        decode_data(&in, pc, out);
}

#endif
