/* How a program describes its values and objects to a precise heap. Include <tracegc/precise.h>.
 *
 * A value is one 64-bit word. It is a reference when it is not an immediate and, without its tag
 * bits, is the address of the first byte of an object of the heap. The collector leaves every
 * other value alone: 0, immediates, and pointers to memory outside the heap.
 *
 * A slot is an aligned word, of any C type, that holds a value. */
#ifndef TRACEGC_PRECISE_MODEL_H
#define TRACEGC_PRECISE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACEGC_PRECISE_API __attribute__((visibility("default")))
#define TRACEGC_ALWAYS_INLINE extern __inline__ __attribute__((gnu_inline, always_inline))
/* Inlined into C and C++, and also exported under the same name for other languages. */
#ifndef TRACEGC_INLINE_API
#define TRACEGC_INLINE_API TRACEGC_ALWAYS_INLINE
#endif

typedef uintptr_t tracegc_value;
typedef uintptr_t __attribute__((may_alias)) tracegc_slot;

struct tracegc_cycle;
struct tracegc_heap;

/* Where a trace function reports slots. The fields belong to the library. */
struct tracegc_tracer {
    void **top;
    void **end;
    struct tracegc_heap *heap;
};

/* Define one with TRACEGC_MODEL. `size` and `trace` are required; the rest may be zero.
 *
 * The functions learn an object's kind from its header, or from `tag`: the tag bits, unshifted, of
 * a value that refers to it. They run in mid-collection, so they must not call into the heap, and
 * must not rely on the first word of any other object. */
struct tracegc_model {
    /* The inlined copying loop. If NULL, the library's loop calls the functions below. */
    void (*copy)(struct tracegc_cycle *cycle, void *slot);
    /* The bytes that the object was allocated with, or fewer if it has shrunk. */
    size_t (*size)(const void *object, uintptr_t tag);
    /* Visits each slot of the object once. */
    void (*trace)(struct tracegc_tracer *tracer, void *object, uintptr_t tag);
    /* The bits of a reference that are not address: any of the lowest 3 and the highest 16. */
    uintptr_t tag_mask;
    /* Whether the value refers to nothing, even if its bits look like an address. */
    bool (*is_immediate)(tracegc_value value);
    /* Whether the object has no slots, so that `trace` is never called for it. */
    bool (*is_pointer_free)(const void *object, uintptr_t tag);
    /* What a weak slot holds once its object has died. Not a reference. */
    tracegc_value cleared;
    uintptr_t reserved[5]; /* zero */
};

/* The out-of-line halves of the functions below. */
TRACEGC_PRECISE_API void tracegc_visit_slow(struct tracegc_heap *heap, void *slot);
TRACEGC_PRECISE_API bool tracegc_visit_weak_slow(struct tracegc_heap *heap, void *slot);
TRACEGC_PRECISE_API bool tracegc_visit_ephemeron_slow(struct tracegc_heap *heap, void *key_slot,
                                                      void *value_slot);

/* Keeps the slot's object alive and has the slot follow it. Pass the slot itself, never a copy:
 * it may be rewritten after the call returns. */
TRACEGC_INLINE_API void tracegc_visit(struct tracegc_tracer *tracer, void *slot)
{
    if (!*(tracegc_slot *)slot)
        return;
    /* Harmless for an immediate, and saves a third of the time when survivors are far apart. */
    __builtin_prefetch((const void *)*(tracegc_slot *)slot, 1);
    if (__builtin_expect(tracer->top != tracer->end, 1))
        *tracer->top++ = slot;
    else
        tracegc_visit_slow(tracer->heap, slot);
}

/* Has the slot follow its object without keeping it alive, and clears it when the object dies. */
TRACEGC_INLINE_API void tracegc_visit_weak(struct tracegc_tracer *tracer, void *slot)
{
    if (!tracegc_visit_weak_slow(tracer->heap, slot))
        tracegc_visit(tracer, slot);
}

/* Keeps the value alive only while something else keeps the key alive, then clears both. */
TRACEGC_INLINE_API void tracegc_visit_ephemeron(struct tracegc_tracer *tracer, void *key_slot,
                                                void *value_slot)
{
    if (!tracegc_visit_ephemeron_slow(tracer->heap, key_slot, value_slot)) {
        tracegc_visit(tracer, key_slot);
        tracegc_visit(tracer, value_slot);
    }
}

#ifdef __cplusplus
}
#endif

#endif
