/* A precise, moving heap for programs that can say where their pointers are. It does not replace
 * malloc. Link with -ltracegc-precise. docs/precise.md is the guide, precise_model.h defines
 * values, slots and the model, and precise_handles.h has classes for C++.
 *
 * Objects move at safepoints, and nowhere else. Those are tracegc_new, tracegc_new_fixed, the two
 * functions that collect, and the finalizers that call any of these. In a shared heap so are
 * tracegc_safepoint, tracegc_heap_verify and the time that a thread spends stepped out. A reference
 * that is used after a safepoint must have been in a root, or in an object that a root leads to.
 * Interior pointers are not references.
 *
 * A `struct tracegc_heap *` is for one thread at a time, and tracegc_thread_attach gives another
 * thread its own. Heaps share nothing, and a reference from one heap to another is neither followed
 * nor updated. Exhausted memory is a return value and leaves the heap whole. Misuse, where it is
 * noticed, writes one line to standard error and aborts. */
#ifndef TRACEGC_PRECISE_H
#define TRACEGC_PRECISE_H

#include "precise_copy.h"
#include "precise_model.h"
#include "precise_root_types.h"
#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Heaps */

/* The part of a thread's access to a heap that inline code reads. The fields belong to the library.
 */
struct tracegc_heap {
    char *cursor;
    char *limit;
    struct tracegc_scope *scope;
    uintptr_t address_mask;
    uintptr_t young_start;
    size_t young_bytes;
    int stop_requested;
};

/* What a full collection does with the small objects that survive. */
enum tracegc_mode {
    TRACEGC_COPYING, /* copies them all, which lays them out in order and needs room for both */
    TRACEGC_IN_PLACE /* marks them where they lie, and copies only out of sparse blocks */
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
    /* Room for objects over live data, after a full collection. Above 1. The default is 2, which
     * for TRACEGC_IN_PLACE falls to 1.3 as the live data grows from 256 MiB to 850. */
    double ratio;
    /* The room for objects never shrinks below this. The default is 1 MiB. */
    size_t min_bytes;
    /* Bounds the memory for objects. With TRACEGC_COPYING small objects get half of it. */
    size_t limit_bytes;
    /* Turns on generations, and with them the need for tracegc_write. */
    size_t nursery_bytes;
    enum tracegc_order order;
    unsigned debug; /* TRACEGC_DEBUG_ flags */
    enum tracegc_mode mode;
    /* The most threads that trace at once, up to 64. The default is 1, or for TRACEGC_IN_PLACE the
     * number of processors, up to 8. */
    unsigned workers;
    uintptr_t reserved[8]; /* zero */
};

struct tracegc_heap_stats {
    uint64_t used_bytes;  /* in objects, dead or alive */
    uint64_t free_bytes;  /* can be allocated before the next collection */
    uint64_t live_bytes;  /* survived the last full collection */
    uint64_t fixed_bytes; /* the part of used_bytes that is large and fixed objects */
    uint64_t held_bytes;  /* memory that objects have used and that is not given back */
    uint64_t full_collections;
    uint64_t young_collections;
    uint64_t copied_bytes;
    uint64_t total_pause_ns; /* from the request to stop the threads */
    uint64_t max_pause_ns;
    uint64_t external_bytes; /* as given to tracegc_set_external */
    uint64_t reserved[5];
};

/* Copies the model and the options, which may be NULL. Returns NULL with errno set to ENOMEM, or
 * to EINVAL if a field is out of range. */
TRACEGC_PRECISE_API struct tracegc_heap *
tracegc_heap_create(const struct tracegc_model *model, const struct tracegc_heap_options *options);

/* Runs every remaining finalizer, then frees the heap. Every attached thread must have detached.
 * NULL is allowed, and so is a call from inside a block with TRACEGC_ROOTS. */
TRACEGC_PRECISE_API void tracegc_heap_destroy(struct tracegc_heap *heap);

/* Collects the whole heap. Returns true: objects that there is no memory to copy stay in place. */
TRACEGC_PRECISE_API bool tracegc_heap_collect(struct tracegc_heap *heap);

/* The same for the nursery alone. Without generations it collects the whole heap. */
TRACEGC_PRECISE_API bool tracegc_heap_collect_young(struct tracegc_heap *heap);

TRACEGC_PRECISE_API void tracegc_heap_get_stats(struct tracegc_heap *heap,
                                                struct tracegc_heap_stats *stats);

/* Checks all that the roots lead to for stale references, impossible sizes and missed barriers.
 * Under TRACEGC_DEBUG_VERIFY it knows every object's bounds, and so finds all interior pointers.
 * Returns NULL, or the first fault as text that lasts until the next call on this heap. */
TRACEGC_PRECISE_API const char *tracegc_heap_verify(struct tracegc_heap *heap);

/* Threads. A collection waits until every thread is at a safepoint or has stepped out. */

/* Returns the pointer through which the calling thread uses the heap that `heap` belongs to, or
 * NULL with errno set to ENOMEM. `visit_roots`, which may be NULL, is called in each collection, on
 * whichever thread collects. The call may wait for a collection, so a caller that is attached
 * already must have stepped out. */
TRACEGC_PRECISE_API struct tracegc_heap *
tracegc_thread_attach(struct tracegc_heap *heap,
                      void (*visit_roots)(struct tracegc_tracer *tracer, void *data), void *data);

/* Frees what tracegc_thread_attach returned. The thread's objects, pins and added roots stay. */
TRACEGC_PRECISE_API void tracegc_thread_detach(struct tracegc_heap *heap);

/* Bracket anything that may block. In between, collections go ahead, and the thread must not touch
 * the heap, its own roots, or any object but the plain bytes of one that cannot move. Both keep
 * errno. */
TRACEGC_PRECISE_API void tracegc_step_out(struct tracegc_heap *heap);
TRACEGC_PRECISE_API void tracegc_step_in(struct tracegc_heap *heap);

TRACEGC_PRECISE_API void tracegc_safepoint_slow(struct tracegc_heap *heap);

/* Lets another thread's collection run. For loops that may go on for long without allocating. */
TRACEGC_INLINE_API void tracegc_safepoint(struct tracegc_heap *heap)
{
    if (__builtin_expect(__atomic_load_n(&heap->stop_requested, __ATOMIC_RELAXED), 0))
        tracegc_safepoint_slow(heap);
}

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

/* The same for an object that never moves. It dies like any other, but only in a full collection.
 */
TRACEGC_PRECISE_API void *tracegc_new_fixed(struct tracegc_heap *heap, uintptr_t tag, size_t bytes);

TRACEGC_PRECISE_API void tracegc_write_slow(struct tracegc_heap *heap, void *slot);

/* Stores `value` in a slot of one of the heap's objects. With generations, every store of a
 * reference must be made this way, except in an object made since the thread's last safepoint. */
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
    /* GCC does not always see that leaving the scope takes the address back. */
#pragma GCC diagnostic push
#if __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
    heap->scope = scope;
#pragma GCC diagnostic pop
    return true;
}

TRACEGC_ALWAYS_INLINE void tracegc_scope_leave(const struct tracegc_scope *scope)
{
    *scope->innermost = scope->outer;
}

/* TRACEGC_ROOTS(heap, &a, &b) makes roots of initialized variables until the block ends. An
 * argument that does not point to one word does not compile. */
#define TRACEGC_ROOTS(heap, ...) TRACEGC_ROOTS_NUMBERED(__COUNTER__, heap, __VA_ARGS__)
#define TRACEGC_ROOTS_NUMBERED(n, heap, ...) TRACEGC_ROOTS_DECLARE(n, heap, __VA_ARGS__)
#define TRACEGC_ROOTS_DECLARE(n, heap, ...) \
    volatile void *const tracegc_slots_##n[] = {__VA_ARGS__}; \
    TRACEGC_CHECK_ROOT_TYPES(tracegc_checked_##n, __VA_ARGS__); \
    __attribute__((cleanup(tracegc_scope_leave))) struct tracegc_scope tracegc_scope_##n = { \
        NULL, NULL, tracegc_slots_##n, sizeof tracegc_slots_##n / sizeof(void *)}; \
    __attribute__((unused)) const bool tracegc_entered_##n = \
        tracegc_scope_enter(heap, &tracegc_scope_##n)

/* Makes roots of `count` consecutive slots outside the heap, or changes the count of those added
 * at the same address. Returns false if memory is exhausted. */
TRACEGC_PRECISE_API bool tracegc_heap_add_roots(struct tracegc_heap *heap, void *slots,
                                                size_t count);
TRACEGC_PRECISE_API void tracegc_heap_remove_roots(struct tracegc_heap *heap, void *slots);

/* Pins, hashes, finalizers and external memory. None of these moves an object. */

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

/* Says how much memory outside the heap the object now holds. That brings collections on as if it
 * were part of the object, but does not count against the limit. It is forgotten once nothing leads
 * to the object. Returns false if memory is exhausted or `value` is not a reference. */
TRACEGC_PRECISE_API bool tracegc_set_external(struct tracegc_heap *heap, tracegc_value value,
                                              size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
