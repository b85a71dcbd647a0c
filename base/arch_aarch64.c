#include "base/arch.h"

#if defined(__aarch64__)

#include "base/arch_assembly.h"

#include <string.h>

long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

FUNCTION("arch_clone", "stp x4, x5, [x1, #-16]!\n"
                       "mov x4, x2\n"
                       "mov x8, #220\n" /* SYS_clone */
                       "svc #0\n"
                       "cbz x0, 1f\n"
                       "ret\n"
                       "1: .cfi_undefined x30\n"
                       "mov x29, #0\n"
                       "ldp x1, x0, [sp], #16\n"
                       "blr x1\n"
                       "mov x0, #0\n"
                       "mov x8, #93\n" /* SYS_exit */
                       "svc #0\n");

_Static_assert(offsetof(ucontext_t, uc_mcontext.regs[19]) == 336 &&
                   offsetof(ucontext_t, uc_mcontext.sp) == 432,
               "arch_call_on_stack spells out these offsets");

/* d8 to d15 are callee-saved too. They go in the places of x8 to x15, which hold nothing. */
FUNCTION("arch_call_on_stack", "stp d8, d9, [x0, #248]\n"
                               "stp d10, d11, [x0, #264]\n"
                               "stp d12, d13, [x0, #280]\n"
                               "stp d14, d15, [x0, #296]\n"
                               "stp x19, x20, [x0, #336]\n"
                               "stp x21, x22, [x0, #352]\n"
                               "stp x23, x24, [x0, #368]\n"
                               "stp x25, x26, [x0, #384]\n"
                               "stp x27, x28, [x0, #400]\n"
                               "stp x29, x30, [x0, #416]\n"
                               "mov x4, sp\n"
                               "stp x4, x30, [x0, #432]\n"
                               "stp x29, x30, [sp, #-16]!\n"
                               "mov x29, sp\n"
                               ".cfi_def_cfa x29, 16\n"
                               ".cfi_offset x29, -16\n"
                               ".cfi_offset x30, -8\n"
                               "mov sp, x1\n"
                               "mov x0, x3\n"
                               "blr x2\n"
                               "mov sp, x29\n"
                               "ldp x29, x30, [sp], #16\n"
                               ".cfi_def_cfa sp, 0\n"
                               "ret\n");

void arch_set_restorer(struct arch_sigaction *action)
{
    action->restorer = NULL;
}

uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

void arch_copy_control_block(void *thread_pointer)
{
    memcpy(thread_pointer, __builtin_thread_pointer(), 2 * sizeof(void *));
}

/* The ABI itself fixes these two words. */
bool arch_control_block_is_known(void)
{
    return true;
}

uintptr_t arch_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

uintptr_t arch_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

void arch_context_vector(const ucontext_t *context, unsigned number, uint8_t bytes[64])
{
    const struct fpsimd_context *first = (const void *)context->uc_mcontext.__reserved;
    memset(bytes, 0, 64);
    if (first->head.magic == FPSIMD_MAGIC)
        memcpy(bytes, &first->vregs[number], sizeof *first->vregs);
}

void arch_each_register_range(const ucontext_t *context, void (*visit)(void *, struct range),
                              void *argument)
{
    const mcontext_t *machine = &context->uc_mcontext;
    visit(argument, (struct range){(uintptr_t)machine->regs, (uintptr_t)&machine->pstate});

    /* Vector registers follow as records, which may go on in an area that one of them names. */
    const struct _aarch64_ctx *record = (const void *)machine->__reserved;
    while (record->magic) {
        visit(argument, (struct range){(uintptr_t)record, (uintptr_t)record + record->size});
        record = record->magic == EXTRA_MAGIC
                     ? (const void *)((const struct extra_context *)record)->datap
                     : (const void *)((uintptr_t)record + record->size);
    }
}

enum arch_vectors arch_vectors(void)
{
    return VECTORS_NONE;
}

NOINLINE void arch_wipe_vectors(void)
{
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "movi v\\n\\().16b, 0; .endr");
}

uint32_t arch_open_protection_keys(void)
{
    return 0;
}

void arch_restore_protection_keys(uint32_t saved)
{
    (void)saved;
}

#endif
