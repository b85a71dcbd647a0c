#include "base/arch_calls.h"

#if defined(__x86_64__)

#include "base/arch_assembly.h"
#include "base/os.h"

#include <errno.h>
#include <string.h>

enum { INSTRUCTION_BYTES = 2 };

static bool is_call_instruction(greg_t address)
{
    const unsigned char *code = (const unsigned char *)address;
    return code[0] == 0x0f && code[1] == 0x05;
}

/* gVisor overwrites `mov $number, %eax; syscall` with a jump of the same length, which leaves rcx
 * alone. A call that it sets back goes to the last two bytes, which trap. */
enum { PATCH_BYTES = 7 };
static bool calls_are_patched;

static bool is_patch_before(greg_t end)
{
    const unsigned char *code = (const unsigned char *)end - PATCH_BYTES;
    return calls_are_patched && os_is_readable((uintptr_t)code) &&
           os_is_readable((uintptr_t)end - 1) && memcmp(code, "\xff\x24\x25", 3) == 0 &&
           memcmp(code + PATCH_BYTES - INSTRUCTION_BYTES, "\x06", INSTRUCTION_BYTES) == 0;
}

HIDDEN void arch_patchable_call(void);
extern HIDDEN const char arch_patchable_call_end[];

/* clang-format off */
FUNCTION("arch_patchable_call",
         "mov $39, %eax\n" /* getpid */
         "syscall\n"
         LABEL("arch_patchable_call_end")
         "ret\n");
/* clang-format on */

void arch_calls_start(void)
{
    arch_patchable_call();
    calls_are_patched = !is_call_instruction((greg_t)arch_patchable_call_end - INSTRUCTION_BYTES);
}

/* The instruction leaves the address of its successor in rcx. Its complement there means settled.
 */
bool arch_call_returned(const ucontext_t *context, long *result)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    *result = registers[REG_RAX];
    return registers[REG_RCX] == registers[REG_RIP] ||
           (registers[REG_RCX] != ~registers[REG_RIP] && is_patch_before(registers[REG_RIP]));
}

bool arch_call_is_next(const ucontext_t *context, struct system_call *call)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    *call = (struct system_call){registers[REG_RAX],
                                 {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                                  registers[REG_R10], registers[REG_R8], registers[REG_R9]}};
    greg_t end = registers[REG_RIP] + INSTRUCTION_BYTES;
    return (registers[REG_RCX] == end && is_call_instruction(registers[REG_RIP])) ||
           is_patch_before(end);
}

void arch_call_skip(ucontext_t *context, long result)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RCX] = registers[REG_RIP] += INSTRUCTION_BYTES;
    registers[REG_RAX] = result;
}

void arch_call_settle(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    if (is_call_instruction(registers[REG_RIP] - INSTRUCTION_BYTES) ||
        is_patch_before(registers[REG_RIP]))
        registers[REG_RCX] = ~registers[REG_RIP];
}

extern HIDDEN const char arch_guard_test[], arch_guard_passed[], arch_guard_refusal[];

/* clang-format off */
FUNCTION("arch_call_guarded",
         "mov %rdi, %r11\n"
         "mov (%rsi), %rax\n"
         "mov 8(%rsi), %rdi\n"
         "mov 24(%rsi), %rdx\n"
         "mov 32(%rsi), %r10\n"
         "mov 40(%rsi), %r8\n"
         "mov 48(%rsi), %r9\n"
         "mov 16(%rsi), %rsi\n"
         LABEL("arch_guard_test")
         "testb $1, (%r11)\n"
         "jz arch_guard_refusal\n"
         "syscall\n"
         LABEL("arch_guard_passed")
         "ret\n"
         LABEL("arch_guard_refusal")
         "mov $-4, %rax\n" /* EINTR */
         "ret\n");
/* clang-format on */

void arch_call_recheck_guard(ucontext_t *context)
{
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    if (*pc >= (greg_t)arch_guard_test && *pc < (greg_t)arch_guard_passed)
        *pc = (greg_t)arch_guard_refusal;
}

extern HIDDEN const char arch_diversion[];

/* Entered with the way back in rcx, finish() in r11 and its note in rax. It keeps the red zone and
 * the general registers, as the instruction did. */
FUNCTION("arch_diversion", ".cfi_signal_frame\n"
                           ".cfi_def_cfa rsp, 0\n"
                           ".cfi_register rip, rcx\n"
                           "lea -128(%rsp), %rsp\n"
                           ".cfi_adjust_cfa_offset 128\n"
                           ".irp saved, rcx, rbp, rdi, rsi, rdx, r8, r9, r10\n"
                           "push %\\saved\n"
                           ".cfi_adjust_cfa_offset 8\n"
                           ".endr\n"
                           ".cfi_offset rip, -136\n"
                           ".cfi_offset rbp, -144\n"
                           "mov %rsp, %rbp\n"
                           ".cfi_def_cfa_register rbp\n"
                           "and $-16, %rsp\n"
                           "mov %rax, %rcx\n"
                           "call *%r11\n"
                           "mov %rbp, %rsp\n"
                           ".cfi_def_cfa_register rsp\n"
                           ".irp saved, r10, r9, r8, rdx, rsi, rdi, rbp, r11\n"
                           "pop %\\saved\n"
                           ".cfi_adjust_cfa_offset -8\n"
                           ".endr\n"
                           ".cfi_register rip, r11\n"
                           ".cfi_same_value rbp\n"
                           "lea 128(%rsp), %rsp\n"
                           ".cfi_adjust_cfa_offset -128\n"
                           "mov %r11, %rcx\n"
                           "not %rcx\n"
                           "notrack jmp *%r11\n");

bool arch_call_divert(ucontext_t *context, arch_finish_fn *finish, long note)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RCX] = registers[REG_RIP];
    registers[REG_RIP] = (greg_t)arch_diversion;
    registers[REG_R11] = (greg_t)finish;
    registers[REG_RAX] = note;
    return true;
}

arch_signal_entered_fn *_Atomic arch_signal_entered;

/* The kernel puts the context right above the return address, and passes it whatever the flags. */
FUNCTION("arch_signal_entries", ".set entry, 0\n"
                                ".rept 256\n"
                                "endbr64\n"
                                "mov $entry, %eax\n"
                                "jmp 1f\n"
                                ".p2align 4\n"
                                ".set entry, entry + 1\n"
                                ".endr\n"
                                "1: lea 8(%rsp), %rcx\n"
                                ".irp saved, rdi, rsi, rdx\n"
                                "push %\\saved\n"
                                ".cfi_adjust_cfa_offset 8\n"
                                ".endr\n"
                                "xor %esi, %esi\n"
                                "cmp %rcx, %rdx\n"
                                "cmove %rdx, %rsi\n"
                                "mov %eax, %edx\n"
                                "call *arch_signal_entered(%rip)\n"
                                "mov %rax, %r11\n"
                                ".irp saved, rdx, rsi, rdi\n"
                                "pop %\\saved\n"
                                ".cfi_adjust_cfa_offset -8\n"
                                ".endr\n"
                                "xor %eax, %eax\n"
                                "jmp *%r11\n");

_Static_assert(ARCH_SIGNAL_ENTRIES == 256 && EINTR == 4 && SYS_getpid == 39,
               "the assembly spells these out");

#endif
