#include "base/arch.h"

#if defined(__x86_64__)

#include "base/arch_assembly.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <string.h>

long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

FUNCTION("arch_clone", "sub $16, %rsi\n"
                       "mov %r8, (%rsi)\n"
                       "mov %r9, 8(%rsi)\n"
                       "mov %rdx, %r10\n"
                       "mov %rcx, %r8\n"
                       "mov $56, %eax\n" /* SYS_clone */
                       "syscall\n"
                       "test %rax, %rax\n"
                       "jz 1f\n"
                       "ret\n"
                       "1: .cfi_undefined rip\n"
                       "xor %ebp, %ebp\n"
                       "pop %rax\n"
                       "pop %rdi\n"
                       "call *%rax\n"
                       "xor %edi, %edi\n"
                       "mov $60, %eax\n" /* SYS_exit */
                       "syscall\n"
                       "hlt\n");

_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs[REG_R12]) == 72 &&
                   offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]) == 120 &&
                   offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]) == 160,
               "arch_call_on_stack spells out these offsets");

FUNCTION("arch_call_on_stack", "mov %r12, 72(%rdi)\n"
                               "mov %r13, 80(%rdi)\n"
                               "mov %r14, 88(%rdi)\n"
                               "mov %r15, 96(%rdi)\n"
                               "mov %rbp, 120(%rdi)\n"
                               "mov %rbx, 128(%rdi)\n"
                               "lea 8(%rsp), %rax\n"
                               "mov %rax, 160(%rdi)\n"
                               "mov (%rsp), %rax\n"
                               "mov %rax, 168(%rdi)\n"
                               "push %rbp\n"
                               ".cfi_def_cfa_offset 16\n"
                               ".cfi_offset rbp, -16\n"
                               "mov %rsp, %rbp\n"
                               ".cfi_def_cfa_register rbp\n"
                               "mov %rsi, %rsp\n"
                               "mov %rcx, %rdi\n"
                               "call *%rdx\n"
                               "leave\n"
                               ".cfi_def_cfa rsp, 8\n"
                               "ret\n");

/* Unwinders know a signal frame by these very bytes at an address with no unwind data, and gdb
 * knows it by this name. The nop keeps the previous function's unwind data from covering it. */
void __restore_rt(void);
__asm__(".pushsection .text\n"
        "nop\n"
        ".globl __restore_rt\n.hidden __restore_rt\n.type __restore_rt, @function\n"
        "__restore_rt:\n"
        "movq $15, %rax\n" /* SYS_rt_sigreturn */
        "syscall\n"
        ".size __restore_rt, . - __restore_rt\n"
        ".popsection");

void arch_set_restorer(struct arch_sigaction *action)
{
    enum { HAS_RESTORER = 0x04000000 };
    action->flags |= HAS_RESTORER;
    action->restorer = __restore_rt;
}

/* The start of glibc's tcbhead_t, whose offsets compiled code relies on. */
struct control_block {
    void *self_for_tls, *dtv, *self;
    uintptr_t unused[2], stack_guard, pointer_guard;
};

uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

void arch_copy_control_block(void *thread_pointer)
{
    struct control_block *block = thread_pointer;
    *block = *(struct control_block *)arch_thread_pointer();
    block->self_for_tls = block->self = block;
}

bool arch_control_block_is_known(void)
{
    const struct control_block *block = (void *)arch_thread_pointer();
    return block->self == block;
}

uintptr_t arch_context_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

uintptr_t arch_context_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* cpuid traps under a hypervisor, at tens of microseconds, so each answer is asked for once. */
static struct range xsave_component(unsigned index)
{
    static _Atomic uint64_t known[64];
    uint64_t packed = atomic_load_explicit(&known[index], memory_order_relaxed);
    if (!packed) {
        unsigned bytes, offset, ecx, edx;
        __cpuid_count(0xd, index, bytes, offset, ecx, edx);
        packed = (uint64_t)offset << 32 | bytes;
        atomic_store_explicit(&known[index], packed, memory_order_relaxed);
    }
    return (struct range){packed >> 32, (packed >> 32) + (uint32_t)packed};
}

/* A bit for each component that the context has beyond the legacy area, which is 0 and 1. One that
 * is not in use was not written. */
static uint64_t components_in_use(uintptr_t area)
{
    enum { MAGIC_AT = 464, IN_USE_AT = 512 };
    bool extended = *(const uint32_t *)(area + MAGIC_AT) == FP_XSTATE_MAGIC1;
    return extended ? *(const uint64_t *)(area + IN_USE_AT) & ~3UL : 0;
}

static void copy_component(uint8_t *to, uintptr_t area, unsigned component, size_t index,
                           size_t bytes)
{
    if (components_in_use(area) >> component & 1)
        memcpy(to, (const char *)area + xsave_component(component).start + index * bytes, bytes);
}

void arch_context_vector(const ucontext_t *context, unsigned number, uint8_t bytes[64])
{
    enum { YMM_UPPER_HALVES = 2, ZMM_UPPER_HALVES = 6, ZMM_FROM_16 = 7 };
    uintptr_t area = (uintptr_t)context->uc_mcontext.fpregs;
    memset(bytes, 0, 64);
    if (area && number < 16) {
        memcpy(bytes, &context->uc_mcontext.fpregs->_xmm[number], 16);
        copy_component(bytes + 16, area, YMM_UPPER_HALVES, number, 16);
        copy_component(bytes + 32, area, ZMM_UPPER_HALVES, number, 32);
    } else if (area) {
        copy_component(bytes, area, ZMM_FROM_16, number - 16, 64);
    }
}

void arch_each_register_range(const ucontext_t *context, void (*visit)(void *, struct range),
                              void *argument)
{
    enum { LEGACY_START = 32, LEGACY_END = 416 };
    const greg_t *general = context->uc_mcontext.gregs;
    visit(argument, (struct range){(uintptr_t)general, (uintptr_t)&general[REG_RIP + 1]});

    uintptr_t area = (uintptr_t)context->uc_mcontext.fpregs;
    if (!area)
        return;
    visit(argument, (struct range){area + LEGACY_START, area + LEGACY_END});
    for (uint64_t in_use = components_in_use(area); in_use; in_use &= in_use - 1) {
        struct range part = xsave_component((unsigned)__builtin_ctzll(in_use));
        visit(argument, (struct range){area + part.start, area + part.end});
    }
}

enum {
    FEATURES_KNOWN = 1,
    HAS_AVX2 = 2,
    HAS_AVX512 = 4,
    HAS_PROTECTION_KEYS = 8,
    HAS_32_VECTORS = 16
};

static unsigned features(void)
{
    static _Atomic unsigned known;
    unsigned found = atomic_load_explicit(&known, memory_order_relaxed);
    if (found)
        return found;
    found = FEATURES_KNOWN;
    unsigned eax, ebx, ecx, edx, leaf1_ecx;
    __cpuid(1, eax, ebx, leaf1_ecx, edx);
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (leaf1_ecx & bit_OSXSAVE)) {
        enum { SSE_AND_AVX_STATE = 6, NEEDED = bit_AVX2 | bit_BMI | bit_BMI2 };
        __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
        if ((eax & SSE_AND_AVX_STATE) == SSE_AND_AVX_STATE && (ebx & NEEDED) == NEEDED)
            found |= HAS_AVX2;
        /* VBMI also rules out the first CPUs with AVX-512, which lower their clock for it. */
        enum { AVX512_STATE = 0xe0, WIDE = bit_AVX512F | bit_AVX512BW };
        if ((eax & AVX512_STATE) == AVX512_STATE && (ebx & WIDE) == WIDE && (ecx & bit_AVX512VBMI))
            found |= HAS_AVX512;
        if ((eax & AVX512_STATE) == AVX512_STATE && (ebx & bit_AVX512VL))
            found |= HAS_32_VECTORS;
        if (ecx & bit_OSPKE)
            found |= HAS_PROTECTION_KEYS;
    }
    atomic_store_explicit(&known, found, memory_order_relaxed);
    return found;
}

enum arch_vectors arch_vectors(void)
{
    if (!(features() & HAS_AVX2))
        return VECTORS_NONE;
    return features() & HAS_AVX512 ? VECTORS_AVX512 : VECTORS_AVX2;
}

NOINLINE void arch_wipe_vectors(void)
{
    if (features() & HAS_32_VECTORS)
        __asm__ volatile(".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                         "vpxord %xmm\\n, %xmm\\n, %xmm\\n; .endr");
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pxor %xmm\\n, %xmm\\n; .endr");
}

uint32_t arch_open_protection_keys(void)
{
    uint32_t saved = 0;
    if (features() & HAS_PROTECTION_KEYS)
        __asm__ volatile("rdpkru" : "=a"(saved) : "c"(0) : "rdx");
    arch_restore_protection_keys(0);
    return saved;
}

void arch_restore_protection_keys(uint32_t saved)
{
    if (features() & HAS_PROTECTION_KEYS)
        __asm__ volatile("wrpkru" : : "a"(saved), "c"(0), "d"(0) : "memory");
}

#endif
