/* What unwinding must know about the CPU: DWARF's column numbers, and the kernel's signal frame. */
#pragma once

#include "base/bits.h"

#include <signal.h>
#include <ucontext.h>

/* A register that calls preserve. */
struct unwind_register {
    uint16_t column, context_offset;
};

#if defined(__x86_64__)

enum {
    UNWIND_FP_COLUMN = 6,
    UNWIND_SP_COLUMN = 7,
    UNWIND_RETURN_COLUMN = 16,
    UNWIND_COLUMNS = 17,
    /* Offsets in a ucontext_t. */
    UNWIND_PC_OFFSET = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
    UNWIND_SP_OFFSET = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    UNWIND_FP_OFFSET = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
    UNWIND_LINK_OFFSET = 0, /* there is no link register */
    /* From the stack pointer at the return from a handler. */
    UNWIND_SIGNAL_CONTEXT_OFFSET = 0,
    /* From the thread pointer, to glibc's pointer to the table of the modules' variables. */
    UNWIND_DTV_OFFSET = 8,
};
#define UNWIND_AT(name) offsetof(ucontext_t, uc_mcontext.gregs[REG_##name])
static const struct unwind_register unwind_preserved[] = {
    {3, UNWIND_AT(RBX)},  {6, UNWIND_AT(RBP)},  {12, UNWIND_AT(R12)},
    {13, UNWIND_AT(R13)}, {14, UNWIND_AT(R14)}, {15, UNWIND_AT(R15)},
};
#define UNWIND_CODE_ADDRESS_MASK UINTPTR_MAX
/* mov $15, %rax; syscall */
#define UNWIND_SIGNAL_RETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

#else

enum {
    UNWIND_FP_COLUMN = 29,
    UNWIND_RETURN_COLUMN = 30,
    UNWIND_SP_COLUMN = 31,
    UNWIND_COLUMNS = 97,
    UNWIND_PC_OFFSET = offsetof(ucontext_t, uc_mcontext.pc),
    UNWIND_SP_OFFSET = offsetof(ucontext_t, uc_mcontext.sp),
    UNWIND_FP_OFFSET = offsetof(ucontext_t, uc_mcontext.regs[29]),
    UNWIND_LINK_OFFSET = offsetof(ucontext_t, uc_mcontext.regs[30]),
    UNWIND_SIGNAL_CONTEXT_OFFSET = sizeof(siginfo_t),
    UNWIND_DTV_OFFSET = 0,
};
#define UNWIND_AT(number) offsetof(ucontext_t, uc_mcontext.regs[number])
static const struct unwind_register unwind_preserved[] = {
    {19, UNWIND_AT(19)}, {20, UNWIND_AT(20)}, {21, UNWIND_AT(21)}, {22, UNWIND_AT(22)},
    {23, UNWIND_AT(23)}, {24, UNWIND_AT(24)}, {25, UNWIND_AT(25)}, {26, UNWIND_AT(26)},
    {27, UNWIND_AT(27)}, {28, UNWIND_AT(28)}, {29, UNWIND_AT(29)},
};
/* The bits above may authenticate a return address. */
#define UNWIND_CODE_ADDRESS_MASK (((uintptr_t)1 << 48) - 1)
/* mov x8, #139; svc #0 */
#define UNWIND_SIGNAL_RETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"

#endif

/* Where the executable's thread-local variables lie, from the thread pointer. */
static inline intptr_t unwind_arch_executable_tls(size_t bytes, size_t alignment)
{
#if defined(__x86_64__)
    return -(intptr_t)align_up(bytes, alignment);
#else
    (void)bytes;
    return (intptr_t)align_up(2 * sizeof(void *), alignment);
#endif
}
