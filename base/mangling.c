#include "base/mangling.h"

#include "base/arch.h"
#include "base/os.h"

enum { SAMPLES = 4, WORDS = sizeof(__jmp_buf) / sizeof(uintptr_t), STACK_ALIGNMENT = 16 };

struct sample {
    uintptr_t sp;
    union {
        jmp_buf buffer;
        uintptr_t words[WORDS];
    };
};

/* The first sample gives the guard that would explain it, and the others must agree. */
static bool explains(const struct sample *samples, size_t word, struct mangling *mangling)
{
    mangling->guard = samples[0].sp;
    mangling->guard = mangling_undo(*mangling, samples[0].words[word]);
    for (size_t i = 1; i < SAMPLES; i++)
        if (mangling_apply(*mangling, samples[i].sp) != samples[i].words[word])
            return false;
    return true;
}

/* save() also stores the preserved registers, and one that followed the stack pointer would pass
 * for it. So that is never kept across a call, and its steps are uneven, unlike a loop's. */
static NOINLINE void take_sample(struct sample *sample, size_t index, int (*save)(jmp_buf))
{
    static _Alignas(STACK_ALIGNMENT) char stack[16 * KIB];
    static ucontext_t caller;
    sample->sp = (uintptr_t)stack + sizeof stack - index * index * index * STACK_ALIGNMENT;
    arch_call_on_stack(&caller, (void *)sample->sp, (void (*)(void *))(void *)save, sample->buffer);
}

struct mangling mangling_derive(int (*save)(jmp_buf))
{
    static struct sample samples[SAMPLES];
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    for (size_t i = 0; i < SAMPLES; i++)
        take_sample(&samples[i], i, save);
    os_swap_signal_mask(mask);

    /* Any other rotation leaves no quarter steady, and the marker has no test for it. */
    static const uint8_t rotations[] = {17, 0, 1, 16, 32, 33, 48, 49};
    struct mangling mangling = {0};
    for (size_t i = 0; !mangling.is_known && i < COUNT_OF(rotations) * WORDS; i++) {
        mangling.rotation = rotations[i / WORDS];
        mangling.is_known = explains(samples, i % WORDS, &mangling);
    }
    return mangling;
}

struct mangling mangling_of_glibc(void)
{
    static struct mangling mangling;
    if (!mangling.is_known)
        mangling = mangling_derive(_setjmp);
    return mangling;
}
