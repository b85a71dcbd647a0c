/* A precise, copying heap for programs that can say where their pointers are. It does not replace
 * malloc. Link with -ltracegc-precise. docs/precise.md is the guide, and precise_model.h defines
 * values, slots and the model.
 *
 * Objects move, in tracegc_new, tracegc_heap_collect, tracegc_heap_collect_young and the
 * finalizers that call them, and nowhere else. A reference that is used after one of those calls
 * must have been in a root, or in an object that a root leads to. Interior pointers are not
 * references.
 *
 * A heap belongs to one thread at a time. Heaps share nothing, and a reference from one heap to
 * another is neither followed nor updated. Exhausted memory is a return value and leaves the heap
 * whole. Misuse, where it is noticed, writes one line to standard error and aborts. */
#ifndef TRACEGC_PRECISE_H
#define TRACEGC_PRECISE_H

#include "precise_copy.h"
#include "precise_model.h"
#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Heaps */

/* The part of a heap that inline code reads. The fields belong to the library. */
struct tracegc_heap {
    char *cursor;
    char *limit;
    struct tracegc_scope *scope;
    uintptr_t address_mask;
    uintptr_t young_start;
    size_t young_bytes;
};

enum {
    TRACEGC_DEBUG_STRESS = 1,  /* collect at every allocation */
    TRACEGC_DEBUG_POISON = 2,  /* fill the memory that objects have left with 0xdb */
    TRACEGC_DEBUG_PROTECT = 4, /* make any access to that memory fault */
    TRACEGC_DEBUG_VERIFY = 8,  /* abort if tracegc_heap_verify fails before a collection */
    TRACEGC_DEBUG_ALL = 15
};

/* Zero is the default for every field. */
struct tracegc_heap_options {
    /* Called in each collection to visit a VM's registers and call stack. */
    void (*visit_roots)(struct tracegc_tracer *tracer, void *data);
    void *roots_data;
    /* Room for objects over live data, after a full collection. Above 1; the default is 2. */
    double ratio;
    /* The room for objects never shrinks below this. The default is 1 MiB. */
    size_t min_bytes;
    /* Bounds all spaces together, so small objects, which need room for a copy, get half. */
    size_t limit_bytes;
    /* Turns on generations, and with them the need for tracegc_write. */
    size_t nursery_bytes;
    enum tracegc_order order;
    unsigned debug;        /* TRACEGC_DEBUG_ flags */
    uintptr_t reserved[9]; /* zero */
};

struct tracegc_heap_stats {
    uint64_t used_bytes;  /* in objects, dead or alive */
    uint64_t free_bytes;  /* can be allocated before the next collection */
    uint64_t live_bytes;  /* survived the last full collection */
    uint64_t fixed_bytes; /* the part of used_bytes that is pages of large and pinned objects */
    uint64_t held_bytes;  /* memory that the spaces have used and not given back */
    uint64_t full_collections;
    uint64_t young_collections;
    uint64_t copied_bytes;
    uint64_t total_pause_ns;
    uint64_t max_pause_ns;
    uint64_t reserved[6];
};

/* Copies the model and the options, which may be NULL. Returns NULL with errno set to ENOMEM, or
 * to EINVAL if a field is out of range. */
TRACEGC_PRECISE_API struct tracegc_heap *
tracegc_heap_create(const struct tracegc_model *model, const struct tracegc_heap_options *options);

/* Runs every remaining finalizer, then frees the heap. NULL is allowed, and so is a call from
 * inside a block with TRACEGC_ROOTS. */
TRACEGC_PRECISE_API void tracegc_heap_destroy(struct tracegc_heap *heap);

/* Collects the whole heap. Returns false, with nothing moved, if memory is too short to start. */
TRACEGC_PRECISE_API bool tracegc_heap_collect(struct tracegc_heap *heap);

/* The same for the nursery alone. Without generations it collects the whole heap. */
TRACEGC_PRECISE_API bool tracegc_heap_collect_young(struct tracegc_heap *heap);

TRACEGC_PRECISE_API void tracegc_heap_get_stats(struct tracegc_heap *heap,
                                                struct tracegc_heap_stats *stats);

/* Checks all that the roots lead to for stale references, impossible sizes and missed barriers.
 * Under TRACEGC_DEBUG_VERIFY it knows every object's bounds, and so finds all interior pointers.
 * Returns NULL, or the first fault as text that lasts until the next call on this heap. */
TRACEGC_PRECISE_API const char *tracegc_heap_verify(struct tracegc_heap *heap);

/* Allocation */

/* Objects of this size or more get pages of their own, and are never copied. */
#define TRACEGC_LARGE_BYTES 65536

TRACEGC_PRECISE_API void *tracegc_new_slow(struct tracegc_heap *heap, uintptr_t tag, size_t bytes);

/* Returns the address of a zeroed object, aligned to 8 bytes, or NULL with errno set to ENOMEM.
 * `tag` is the tag that references to it will carry: 0 if the model has none. Before objects next
 * move, fill in whatever the model's functions read. */
TRACEGC_INLINE_API void *tracegc_new(struct tracegc_heap *heap, uintptr_t tag, size_t bytes)
{
    char *object = heap->cursor;
    size_t rounded = tracegc_loop_round(bytes);
    if (__builtin_expect(bytes >= TRACEGC_LARGE_BYTES || rounded > (size_t)(heap->limit - object),
                         0))
        return tracegc_new_slow(heap, tag, bytes);
    heap->cursor = object + rounded;
    /* Lets the compiler drop the caller's test for NULL from this path. */
    if (!object)
        __builtin_unreachable();
    return object;
}

TRACEGC_PRECISE_API void tracegc_write_slow(struct tracegc_heap *heap, void *slot);

/* Stores `value` in a slot of one of the heap's objects. With generations, every store of a
 * reference must be made this way, except in the object that tracegc_new has just returned. */
TRACEGC_INLINE_API void tracegc_write(struct tracegc_heap *heap, void *slot, tracegc_value value)
{
    uintptr_t start = heap->young_start;
    size_t bytes = heap->young_bytes;
    bool crosses = (uintptr_t)slot - start >= bytes && (value & heap->address_mask) - start < bytes;
    *(tracegc_slot *)slot = value;
    if (__builtin_expect(crosses, 0))
        tracegc_write_slow(heap, slot);
}

/* Roots */

/* One use of TRACEGC_ROOTS. The fields belong to the library. */
struct tracegc_scope {
    struct tracegc_scope **innermost;
    struct tracegc_scope *outer;
    volatile void *const *slots;
    size_t count;
};

/* longjmp skips the ends of scopes. Save before setjmp, and restore as soon as the jump lands. */
TRACEGC_INLINE_API struct tracegc_scope *tracegc_scope_save(const struct tracegc_heap *heap)
{
    return heap->scope;
}

TRACEGC_INLINE_API void tracegc_scope_restore(struct tracegc_heap *heap,
                                              struct tracegc_scope *saved)
{
    heap->scope = saved;
}

TRACEGC_ALWAYS_INLINE bool tracegc_scope_enter(struct tracegc_heap *heap,
                                               struct tracegc_scope *scope)
{
    scope->innermost = &heap->scope;
    scope->outer = heap->scope;
    heap->scope = scope;
    return true;
}

TRACEGC_ALWAYS_INLINE void tracegc_scope_leave(const struct tracegc_scope *scope)
{
    *scope->innermost = scope->outer;
}

/* TRACEGC_ROOTS(heap, &a, &b) makes roots of initialized variables until the block ends. */
#define TRACEGC_ROOTS(heap, ...) TRACEGC_ROOTS_NUMBERED(__COUNTER__, heap, __VA_ARGS__)
#define TRACEGC_ROOTS_NUMBERED(n, heap, ...) TRACEGC_ROOTS_DECLARE(n, heap, __VA_ARGS__)
#define TRACEGC_ROOTS_DECLARE(n, heap, ...) \
    volatile void *const tracegc_slots_##n[] = {__VA_ARGS__}; \
    __attribute__((cleanup(tracegc_scope_leave))) struct tracegc_scope tracegc_scope_##n = { \
        NULL, NULL, tracegc_slots_##n, sizeof tracegc_slots_##n / sizeof(void *)}; \
    __attribute__((unused)) const bool tracegc_entered_##n = \
        tracegc_scope_enter(heap, &tracegc_scope_##n)

/* Makes roots of `count` consecutive slots outside the heap, or changes the count of those added
 * at the same address. Returns false if memory is exhausted. */
TRACEGC_PRECISE_API bool tracegc_heap_add_roots(struct tracegc_heap *heap, void *slots,
                                                size_t count);
TRACEGC_PRECISE_API void tracegc_heap_remove_roots(struct tracegc_heap *heap, void *slots);

/* Pins, hashes and finalizers. None of these moves an object. */

/* Keeps the object alive and where it is, until as many calls of tracegc_unpin. Returns false if
 * memory is exhausted. Both ignore a value that is not a reference. */
TRACEGC_PRECISE_API bool tracegc_pin(struct tracegc_heap *heap, tracegc_value value);
TRACEGC_PRECISE_API void tracegc_unpin(struct tracegc_heap *heap, tracegc_value value);

/* A hash of the object's identity, which stays the same when it moves, or of the bits of a value
 * that is not a reference. Returns 0 only if memory is exhausted. */
TRACEGC_PRECISE_API uint64_t tracegc_hash(struct tracegc_heap *heap, tracegc_value value);

/* The object and all that it leads to are intact. A finalizer may allocate, if it roots `value`
 * like any other local, and may store `value` to bring the object back. */
typedef void tracegc_finalizer(struct tracegc_heap *heap, tracegc_value value, void *data);

/* Sets the one finalizer of an object, which falls due once nothing leads to it. NULL cancels.
 * Returns false if memory is exhausted, `value` is not a reference, or the heap is being destroyed.
 */
TRACEGC_PRECISE_API bool tracegc_set_finalizer(struct tracegc_heap *heap, tracegc_value value,
                                               tracegc_finalizer *finalizer, void *data);

/* Runs the finalizers that are due, each once and in no set order, and returns how many. A
 * collection never runs them itself. */
TRACEGC_PRECISE_API size_t tracegc_run_finalizers(struct tracegc_heap *heap);

#ifdef __cplusplus
}
#endif

#endif
