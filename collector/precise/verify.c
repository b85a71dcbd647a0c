#include "collector/precise/verify.h"

#include <stdio.h>

static const char out_of_memory[] = "there is not enough memory to verify the heap";

struct seen {
    struct table_link link; /* keyed by the object's address */
    tracegc_value value;
    size_t bytes;
};

struct verifier {
    struct thread *thread; /* that gets the fault */
    struct table seen;     /* also the queue */
    struct seen owner;     /* of the slots being visited: all zero for roots */
    bool owner_needs_barrier;
    const char *fault;
};

static void report(struct precise_heap *heap, const void *slot, const char *problem)
{
    struct verifier *verifier = heap->verifier;
    void *value = (void *)*(const tracegc_slot *)slot;
    uintptr_t owner = verifier->owner.link.key;
    struct thread *thread = verifier->thread;
    if (owner)
        snprintf(thread->fault, sizeof thread->fault, "%s: %p, at offset %td of object %p", problem,
                 value, (ptrdiff_t)((uintptr_t)slot - owner), (void *)verifier->owner.value);
    else
        snprintf(thread->fault, sizeof thread->fault, "%s: %p, in the root at %p", problem, value,
                 slot);
    verifier->fault = thread->fault;
}

/* What is wrong with an address at which the heap has no object, or NULL if it is not ours. */
static const char *judge_stray(const struct precise_heap *heap, uintptr_t address)
{
    const struct block *block = precise_blocks_find(&heap->blocks, address);
    if (!block)
        return NULL;
    if (block->kind == BLOCK_EMPTY)
        return "stale reference, which was not in a root or traced slot when its object moved";
    return "interior pointer, or stale reference, in a large object";
}

/* The most that an object at `address` can measure, or 0 if none can begin there. */
static size_t bound_of(const struct precise_heap *heap, uintptr_t address)
{
    if (heap->options.debug & TRACEGC_DEBUG_VERIFY)
        return precise_identities_size(&heap->identities, address);
    const struct block *block = precise_blocks_find(&heap->blocks, address);
    if (block->kind == BLOCK_LARGE)
        return block->bytes;
    return address % 8 ? 0 : BLOCK_BYTES - address % BLOCK_BYTES;
}

static const char *judge_reference(struct precise_heap *heap, const void *slot, uintptr_t address)
{
    struct verifier *verifier = heap->verifier;
    tracegc_value value = *(const tracegc_slot *)slot;
    size_t bound = bound_of(heap, address);
    if (!bound)
        return "interior pointer, or stale reference";
    size_t bytes = tracegc_loop_round(heap->model.size((const void *)address, value - address));
    if (!bytes || bytes > bound)
        return "the model gives a size beyond what was allocated";

    /* [old-young-noted] */
    if (verifier->owner_needs_barrier && precise_nursery_holds(&heap->nursery, address) &&
        !precise_roots_remembers(heap, slot))
        return "missed write barrier, for a young reference in an old object";

    struct seen *seen = precise_table_find_or_add(&verifier->seen, address);
    if (!seen) {
        verifier->fault = out_of_memory;
        return NULL;
    }
    if (seen->bytes && seen->bytes != bytes)
        return "the model gives two sizes for one object";
    *seen = (struct seen){seen->link, value, bytes};
    return NULL;
}

void precise_verify_slot(struct precise_heap *heap, const void *slot)
{
    const struct verifier *verifier = heap->verifier;
    if (verifier->fault)
        return;
    tracegc_value value = *(const tracegc_slot *)slot;
    uintptr_t address = precise_heap_resolve(heap, value);
    const char *problem;
    if (verifier->owner.bytes &&
        (uintptr_t)slot - verifier->owner.link.key >= verifier->owner.bytes)
        problem = "the trace function visited a slot outside its object";
    else if (address)
        problem = judge_reference(heap, slot, address);
    else
        problem = judge_stray(heap, precise_heap_address(heap, value));
    if (problem)
        report(heap, slot, problem);
}

/* A reference to an object of one word has the type of a root's address, so it compiles as one.
 * The slot of an object that cannot move is a sound root, if an odd one. */
static void check_scopes(struct precise_heap *heap, const struct tracegc_scope *scope,
                         bool any_pins)
{
    for (; scope; scope = scope->outer) {
        for (size_t index = 0; index < scope->count; index++) {
            uintptr_t slot = (uintptr_t)scope->slots[index];
            const struct block *block = precise_blocks_find(&heap->blocks, slot);
            if (!slot || (block && block->kind <= BLOCK_MOVABLE && !any_pins))
                heap->verifier->fault =
                    "TRACEGC_ROOTS was given a reference, and not the address of its variable";
        }
    }
}

static void walk(struct precise_heap *heap)
{
    struct verifier *verifier = heap->verifier;
    struct tracegc_tracer tracer = precise_worker_root_tracer(heap->team.workers);
    /* [stack-held] */
    if (precise_heap_small_bytes(heap) > heap->team.workers->memory_bytes)
        verifier->fault = "the stack is too small for a collection";
    bool any_pins = precise_pins_visit(heap, &tracer, true);
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        check_scopes(heap, thread->public.scope, any_pins);
    if (verifier->fault)
        return;
    precise_roots_visit(heap, &tracer);
    precise_finalizers_visit(&heap->finalizers.due, &tracer, 0);
    /* A collection may yet bring these back. */
    precise_finalizers_visit(&heap->finalizers.waiting, &tracer, 0);
    for (size_t index = 0; index < verifier->seen.count && !verifier->fault; index++) {
        verifier->owner = *(struct seen *)precise_table_at(&verifier->seen, index);
        verifier->owner_needs_barrier =
            !precise_nursery_holds(&heap->nursery, verifier->owner.link.key) &&
            !precise_table_find(&heap->roots.newborn, verifier->owner.value);
        precise_heap_trace(heap, &tracer, verifier->owner.value);
    }
}

static const char *verify(struct thread *thread)
{
    struct verifier verifier = {thread, .seen = TABLE_OF(struct seen)};
    thread->heap->verifier = &verifier;
    walk(thread->heap);
    thread->heap->verifier = NULL;
    precise_table_free(&verifier.seen);
    return verifier.fault;
}

const char *tracegc_heap_verify(struct tracegc_heap *public)
{
    struct precise_heap *heap = precise_heap_lock(public);
    struct thread *thread = precise_thread_of(public);
    precise_threads_stop(thread);
    const char *fault = verify(thread);
    precise_threads_resume(heap);
    precise_heap_unlock(heap);
    return fault;
}

void precise_verify_or_die(struct thread *thread)
{
    const char *fault = verify(thread);
    if (fault && fault != out_of_memory)
        precise_os_die(fault);
}
