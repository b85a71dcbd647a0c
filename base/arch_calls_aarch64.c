#include "base/arch_calls.h"

#if defined(__aarch64__)

#include "base/arch_assembly.h"
#include "base/os.h"

#include <signal.h>

enum { INSTRUCTION_BYTES = 4 };

static bool is_call_instruction(uintptr_t address)
{
    const uint32_t svc_0 = 0xd4000001;
    return os_is_readable(address) && *(const uint32_t *)address == svc_0;
}

void arch_calls_start(void)
{
}

bool arch_call_returned(const ucontext_t *context, long *result)
{
    *result = (long)context->uc_mcontext.regs[0];
    return is_call_instruction(context->uc_mcontext.pc - INSTRUCTION_BYTES);
}

bool arch_call_is_next(const ucontext_t *context, struct system_call *call)
{
    call->number = (long)context->uc_mcontext.regs[8];
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = (long)context->uc_mcontext.regs[i];
    return is_call_instruction(context->uc_mcontext.pc);
}

void arch_call_skip(ucontext_t *context, long result)
{
    context->uc_mcontext.pc += INSTRUCTION_BYTES;
    context->uc_mcontext.regs[0] = (uint64_t)result;
}

extern HIDDEN const char arch_guard_test[], arch_guard_passed[], arch_guard_refusal[];

/* clang-format off */
FUNCTION("arch_call_guarded",
         "mov x9, x0\n"
         "ldp x8, x0, [x1]\n"
         "ldp x3, x4, [x1, #32]\n"
         "ldr x5, [x1, #48]\n"
         "ldp x1, x2, [x1, #16]\n"
         LABEL("arch_guard_test")
         "ldr w9, [x9]\n"
         "tbz w9, #0, arch_guard_refusal\n"
         "svc #0\n"
         LABEL("arch_guard_passed")
         "ret\n"
         LABEL("arch_guard_refusal")
         "mov x0, #-4\n" /* EINTR */
         "ret\n");
/* clang-format on */

void arch_call_recheck_guard(ucontext_t *context)
{
    uintptr_t pc = context->uc_mcontext.pc;
    if (pc >= (uintptr_t)arch_guard_test && pc < (uintptr_t)arch_guard_passed)
        context->uc_mcontext.pc = (uintptr_t)arch_guard_refusal;
}

bool arch_call_divert(ucontext_t *context, arch_finish_fn *finish, long note)
{
    (void)context, (void)finish, (void)note;
    return false;
}

void arch_call_settle(ucontext_t *context)
{
    (void)context;
}

arch_signal_entered_fn *_Atomic arch_signal_entered;

/* The kernel passes the context only under SA_SIGINFO. Its frame is known by the record that the
 * frame pointer names, which lies beyond the context and repeats two of its registers. */
HIDDEN uintptr_t arch_find_handler(int signal, char *stack, unsigned entry, const uint64_t *record);
uintptr_t arch_find_handler(int signal, char *stack, unsigned entry, const uint64_t *record)
{
    const size_t largest_frame_bytes = 256 * KIB;
    ucontext_t *context = (ucontext_t *)(stack + sizeof(siginfo_t));
    bool from_kernel = (uintptr_t)record - (uintptr_t)(context + 1) < largest_frame_bytes &&
                       record[0] == context->uc_mcontext.regs[29] &&
                       record[1] == context->uc_mcontext.regs[30];
    return arch_signal_entered(signal, from_kernel ? context : NULL, entry);
}

FUNCTION("arch_signal_entries", ".set entry, 0\n"
                                ".rept 256\n"
                                "hint #34\n" /* bti c */
                                "mov w9, #entry\n"
                                "b 1f\n"
                                "nop\n"
                                ".set entry, entry + 1\n"
                                ".endr\n"
                                "1: stp x0, x1, [sp, #-32]!\n"
                                ".cfi_adjust_cfa_offset 32\n"
                                "stp x2, x30, [sp, #16]\n"
                                ".cfi_offset x30, -8\n"
                                "add x1, sp, #32\n"
                                "mov w2, w9\n"
                                "mov x3, x29\n"
                                "bl arch_find_handler\n"
                                "mov x16, x0\n"
                                "ldp x2, x30, [sp, #16]\n"
                                ".cfi_restore x30\n"
                                "ldp x0, x1, [sp], #32\n"
                                ".cfi_adjust_cfa_offset -32\n"
                                "br x16\n");

_Static_assert(ARCH_SIGNAL_ENTRIES == 256 && EINTR == 4, "the assembly spells these out");

#endif
