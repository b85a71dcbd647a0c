#include "scan/sandbox/bpf.h"

#include <string.h>

/* No register can hold this. A step that gives it ends the program. */
#define INVALID UINT64_MAX

static uint64_t load(struct sock_filter step, const uint32_t *memory,
                     const struct seccomp_data *call)
{
    uint32_t word;
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k >= sizeof *call || step.k % sizeof word)
            return INVALID;
        memcpy(&word, (const char *)call + step.k, sizeof word);
        return word;
    case BPF_LEN:
        return sizeof *call;
    case BPF_IMM:
        return step.k;
    case BPF_MEM:
        return step.k < BPF_MEMWORDS ? memory[step.k] : INVALID;
    default:
        return INVALID;
    }
}

static uint64_t compute(unsigned operation, uint32_t a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        return a + operand;
    case BPF_SUB:
        return a - operand;
    case BPF_MUL:
        return (uint32_t)(a * operand);
    case BPF_DIV:
        return operand ? a / operand : INVALID;
    case BPF_OR:
        return a | operand;
    case BPF_AND:
        return a & operand;
    case BPF_XOR:
        return a ^ operand;
    case BPF_LSH:
        return a << operand % 32;
    case BPF_RSH:
        return a >> operand % 32;
    case BPF_NEG:
        return -a;
    default:
        return INVALID;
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
    uint64_t a = 0, x = 0;
    uint32_t memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; a != INVALID && x != INVALID && at < length; at++) {
        struct sock_filter step = program[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? (uint32_t)x : step.k;
        unsigned class = BPF_CLASS(step.code);
        switch (class) {
        case BPF_LD:
        case BPF_LDX:
            *(class == BPF_LD ? &a : &x) = load(step, memory, call);
            break;
        case BPF_ST:
        case BPF_STX:
            if (step.k >= BPF_MEMWORDS)
                return SECCOMP_RET_KILL_THREAD;
            memory[step.k] = (uint32_t)(class == BPF_ST ? a : x);
            break;
        case BPF_ALU:
            a = compute(BPF_OP(step.code), (uint32_t)a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, (uint32_t)a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? (uint32_t)a : step.k;
        default: /* a move, after which the two are equal */
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}
