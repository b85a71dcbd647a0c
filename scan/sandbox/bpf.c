#include "scan/sandbox/bpf.h"

#include <string.h>

struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static bool load(const struct machine *machine, struct sock_filter step,
                 const struct seccomp_data *call, uint32_t *target)
{
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k >= sizeof *call || step.k % sizeof *target)
            return false;
        memcpy(target, (const char *)call + step.k, sizeof *target);
        return true;
    case BPF_LEN:
        *target = sizeof *call;
        return true;
    case BPF_IMM:
        *target = step.k;
        return true;
    case BPF_MEM:
        if (step.k >= BPF_MEMWORDS)
            return false;
        *target = machine->memory[step.k];
        return true;
    default:
        return false;
    }
}

static bool compute(unsigned operation, uint32_t *a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        *a += operand;
        return true;
    case BPF_SUB:
        *a -= operand;
        return true;
    case BPF_MUL:
        *a *= operand;
        return true;
    case BPF_DIV:
        *a = operand ? *a / operand : 0;
        return operand != 0;
    case BPF_OR:
        *a |= operand;
        return true;
    case BPF_AND:
        *a &= operand;
        return true;
    case BPF_XOR:
        *a ^= operand;
        return true;
    case BPF_LSH:
        *a <<= operand % 32;
        return true;
    case BPF_RSH:
        *a >>= operand % 32;
        return true;
    case BPF_NEG:
        *a = -*a;
        return true;
    default:
        return false;
    }
}

/* How many steps a jump passes over. One that is not a jump leaves the program. */
static size_t jump_distance(struct sock_filter step, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(step.code)) {
    case BPF_JA:
        return step.k;
    case BPF_JEQ:
        return a == operand ? step.jt : step.jf;
    case BPF_JGT:
        return a > operand ? step.jt : step.jf;
    case BPF_JGE:
        return a >= operand ? step.jt : step.jf;
    case BPF_JSET:
        return a & operand ? step.jt : step.jf;
    default:
        return UINT32_MAX;
    }
}

uint32_t bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call)
{
    struct machine machine = {0};
    bool valid = true;
    for (size_t at = 0; valid && at < length; at++) {
        struct sock_filter step = program[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        unsigned class = BPF_CLASS(step.code);
        switch (class) {
        case BPF_LD:
        case BPF_LDX:
            valid = load(&machine, step, call, class == BPF_LD ? &machine.a : &machine.x);
            break;
        case BPF_ST:
        case BPF_STX:
            if ((valid = step.k < BPF_MEMWORDS))
                machine.memory[step.k] = class == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            valid = compute(BPF_OP(step.code), &machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                machine.x = machine.a;
            else
                machine.a = machine.x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}
