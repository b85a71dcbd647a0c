/* What differs between CPUs. Each arch_*.c implements all of it for one of them. */
#pragma once

#include "base/bits.h"

#include <signal.h>
#include <ucontext.h>

#if defined(__x86_64__)
enum { ARCH_RED_ZONE_BYTES = 128 };
#elif defined(__aarch64__)
enum { ARCH_RED_ZONE_BYTES = 0 };
#else
#error "tracegc runs on x86-64 and AArch64"
#endif

/* The bare instruction: no errno, no cancellation and no gate. Prefer os_call(). */
long arch_syscall(long number, long a, long b, long c, long d, long e, long f);

/* clone(2) that runs body(argument) on the new stack and then ends the thread. *tid is set before
 * either side runs, and cleared when the thread ends. */
long arch_clone(unsigned long flags, void *stack_top, void *tid, void *thread_pointer,
                void (*body)(void *), void *argument);

/* Fills the thread control block at thread_pointer from the caller's. */
void arch_copy_control_block(void *thread_pointer);
/* Whether the caller's is laid out as that expects. */
bool arch_control_block_is_known(void);
uintptr_t arch_thread_pointer(void);

/* Saves the caller's frame and callee-saved registers in *context, as they are when this call
 * returns, then runs body(argument) on another stack. The rest of *context is left alone. */
void arch_call_on_stack(ucontext_t *context, void *stack_top, void (*body)(void *), void *argument);

uintptr_t arch_context_sp(const ucontext_t *context);
uintptr_t arch_context_pc(const ucontext_t *context);

/* Copies out as much of a vector register as the context of a signal has, and zeros for the rest.
 */
void arch_context_vector(const ucontext_t *context, unsigned number, uint8_t bytes[64]);

/* Visits the parts of a context that hold register values, and none of the gaps between them,
 * which hold old stack contents. */
void arch_each_register_range(const ucontext_t *context, void (*visit)(void *, struct range),
                              void *argument);

/* Lets this thread read memory under any protection key. Returns what restores its rights. */
uint32_t arch_open_protection_keys(void);
void arch_restore_protection_keys(uint32_t saved);

/* The kernel's struct sigaction, which is not glibc's. */
struct arch_sigaction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* Adds the way back from the handler, where the kernel has none of its own. */
void arch_set_restorer(struct arch_sigaction *action);

enum arch_vectors { VECTORS_NONE, VECTORS_AVX2, VECTORS_AVX512 };

/* The widest that the marker should use. Each implies the narrower ones. */
enum arch_vectors arch_vectors(void);

/* Zeroes the vector registers that a call may change. */
void arch_wipe_vectors(void);

static inline void arch_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}
