/* Allocating, resizing and freeing. */
#include "gc/cycles.h"
#include "gc/kinds.h"
#include "gc/safepoint.h"
#include "gc/stock.h"
#include "gc/usage.h"
#include "runtime/allocate.h"

#define HOT EXPORT __attribute__((hot, aligned(64)))

/* [padded] Only a program that has asked for interior pointers gets the byte beyond the end. */
static ALWAYS_INLINE size_t request_for(size_t bytes)
{
    return bytes - !GC_all_interior_pointers;
}

static void *try_to_allocate(struct kind kind, size_t request, size_t alignment)
{
    if (!cycles_leave_room(request))
        return NULL;
    if (request < STOCKED_BELOW_BYTES && !alignment && !kind.is_kept) {
        struct rack *rack = stock_fill(kind.type, size_class_of(request));
        if (rack)
            return rack_pop(rack);
    }
    bool zeroed = kind.type != TYPE_POINTER_FREE;
    void *block = allocate_typed((struct request){request, alignment, zeroed, kind.type});
    if (block && kind.is_kept)
        collector_set_kept(gc_collector(), (uintptr_t)block, true);
    return usage_add_block(block);
}

/* NULL, with no word to the program, when memory is exhausted. */
static void *allocate_or_fail(struct kind kind, size_t request, size_t alignment)
{
    /* A finalizer may release memory, which takes another cycle to reclaim. */
    enum { MOST_CYCLES = 2 };
    for (int cycles = 0;; cycles++) {
        if (UNLIKELY(!stock_limit_bytes))
            stock_limit_bytes = STOCKED_BELOW_BYTES;
        safepoint_enter();
        void *block = try_to_allocate(kind, request, alignment);
        safepoint_leave();
        cycles_deliver();
        if (LIKELY(block) || cycles == MOST_CYCLES || request > PTRDIFF_MAX)
            return block;
        cycles_collect();
    }
}

static NOINLINE void *allocate_aligned_kind(struct kind kind, size_t bytes, size_t alignment)
{
    void *block = allocate_or_fail(kind, request_for(max_size(bytes, 1)), alignment);
    if (LIKELY(block))
        return block;
    gc_warn("GC Warning: no memory is left for a block of %lu bytes\n", bytes);
    return GC_oom_fn(bytes);
}

static NOINLINE void *allocate_numbered(size_t bytes, int number)
{
    return allocate_aligned_kind(kinds_at(number), bytes, 0);
}

static ALWAYS_INLINE void *allocate_kind(struct kind kind, size_t bytes)
{
    void *block = kind.is_kept ? NULL : stock_pop(kind.type, request_for(bytes));
    return LIKELY(block) ? block : allocate_aligned_kind(kind, bytes, 0);
}

HOT void *GC_malloc(size_t bytes)
{
    void *block = stock_pop(TYPE_SCANNED, request_for(bytes));
    return LIKELY(block) ? block : allocate_numbered(bytes, KIND_NORMAL);
}
ALSO(GC_malloc_ignore_off_page, GC_malloc);
ALSO(GC_malloc_stubborn, GC_malloc);
ALSO(GC_debug_malloc, GC_malloc);
ALSO(GC_debug_malloc_ignore_off_page, GC_malloc);
ALSO(GC_debug_malloc_replacement, GC_malloc);
ALSO(GC_debug_malloc_stubborn, GC_malloc);

HOT void *GC_malloc_atomic(size_t bytes)
{
    void *block = stock_pop(kinds[KIND_ATOMIC].type, request_for(bytes));
    return LIKELY(block) ? block : allocate_numbered(bytes, KIND_ATOMIC);
}
ALSO(GC_malloc_atomic_ignore_off_page, GC_malloc_atomic);
ALSO(GC_debug_malloc_atomic, GC_malloc_atomic);
ALSO(GC_debug_malloc_atomic_ignore_off_page, GC_malloc_atomic);

EXPORT void *GC_malloc_uncollectable(size_t bytes)
{
    return allocate_numbered(bytes, KIND_UNCOLLECTABLE);
}
ALSO(GC_debug_malloc_uncollectable, GC_malloc_uncollectable);

EXPORT void *GC_malloc_atomic_uncollectable(size_t bytes)
{
    return allocate_numbered(bytes, KIND_ATOMIC_UNCOLLECTABLE);
}
ALSO(GC_debug_malloc_atomic_uncollectable, GC_malloc_atomic_uncollectable);

EXPORT void *GC_generic_malloc(size_t bytes, int kind)
{
    return allocate_kind(kinds_at(kind), bytes);
}
ALSO(GC_generic_malloc_ignore_off_page, GC_generic_malloc);
ALSO(GC_generic_or_special_malloc, GC_generic_malloc);
ALSO(GC_debug_generic_or_special_malloc, GC_generic_malloc);
ALSO(GC_malloc_kind, GC_generic_malloc);
ALSO(GC_malloc_kind_global, GC_generic_malloc);

EXPORT void *GC_generic_malloc_uncollectable(size_t bytes, int kind)
{
    return allocate_kind((struct kind){kinds_at(kind).type, true}, bytes);
}

EXPORT void *GC_memalign(size_t alignment, size_t bytes)
{
    if (alignment <= GRANULE_BYTES)
        return GC_malloc(bytes);
    size_t power = (size_t)2 << log2_floor(min_size(alignment - 1, PTRDIFF_MAX));
    return allocate_aligned_kind(kinds_at(KIND_NORMAL), bytes, power);
}

EXPORT int GC_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    return (*result = GC_memalign(alignment, bytes)) ? 0 : ENOMEM;
}

static void *allocate_with_layout(size_t bytes, struct layout layout)
{
    gc_collector();
    void *block = allocate_kind(kinds_explicit, min_size(bytes, PTRDIFF_MAX) + sizeof layout);
    struct slot slot;
    if (gc_find_block(block, &slot) && slot.span->type == kinds_explicit.type)
        ((struct layout *)(slot.start + slot.bytes))[-1] = layout;
    return block;
}

EXPORT void *GC_malloc_explicitly_typed(size_t bytes, size_t descriptor)
{
    return allocate_with_layout(bytes, (struct layout){descriptor, 0});
}
ALSO(GC_malloc_explicitly_typed_ignore_off_page, GC_malloc_explicitly_typed);

EXPORT void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, size_t descriptor)
{
    return allocate_with_layout(allocate_product(count, element_bytes),
                                (struct layout){descriptor, element_bytes});
}

/* A list, linked through the first words. The size has any padding in it already. */
EXPORT void GC_generic_malloc_many(size_t bytes, int number, void **list)
{
    struct kind kind = kinds_at(number);
    size_t request = max_size(bytes, 1) - 1;
    void **first = allocate_or_fail(kind, request, 0), **last = first;
    struct rack *racks = stock_racks[kind.type];
    if (!first || !racks || request >= STOCKED_BELOW_BYTES || kind.is_kept) {
        if ((*list = first))
            *first = NULL;
        return;
    }
    /* The marker does not follow the links of every kind, so the rack lets go only at the end. */
    struct rack *rack = &racks[size_class_of(request)];
    struct taken *bottom = rack->top;
    for (; bottom[-1].block; bottom--)
        last = *last = bottom[-1].block;
    *last = NULL;
    *list = first;
    hold_in_register(first);
    memset(bottom, 0, (size_t)(rack->top - bottom) * sizeof *bottom);
    rack->top = bottom;
}

EXPORT void *GC_malloc_many(size_t bytes)
{
    void *list;
    GC_generic_malloc_many(bytes + (bytes < SIZE_MAX && GC_all_interior_pointers), KIND_NORMAL,
                           &list);
    return list;
}

EXPORT char *GC_strndup(const char *text, size_t most_bytes)
{
    size_t length = strnlen(text, most_bytes);
    char *copy = GC_malloc_atomic(length + 1);
    if (!copy) {
        errno = ENOMEM;
        return NULL;
    }
    copy[length] = 0;
    return memcpy(copy, text, length);
}
ALSO(GC_debug_strndup, GC_strndup);

EXPORT char *GC_strdup(const char *text)
{
    return text ? GC_strndup(text, PTRDIFF_MAX) : NULL;
}
ALSO(GC_debug_strdup, GC_strdup);

static struct slot block_at(void *block, const char *function)
{
    struct slot slot;
    if (!gc_find_block(block, &slot) || slot.start != (uintptr_t)block)
        check_fail("%s(%p): it is not the start of a block of the collector's", function, block);
    return slot;
}

static void free_slot(const struct slot *slot)
{
    if (stock_push(slot))
        return;
    usage_remove_freed(slot->bytes);
    release_slow((void *)slot->start, NULL);
}

EXPORT void GC_free(void *block)
{
    if (block) {
        struct slot slot = block_at(block, "GC_free");
        free_slot(&slot);
    }
}
ALSO(GC_debug_free, GC_free);

EXPORT void *GC_realloc(void *block, size_t bytes)
{
    if (!block)
        return GC_malloc(bytes);
    struct slot slot = block_at(block, "GC_realloc");
    struct kind kind = {slot.span->type, state_load(slot.state) & SLOT_KEPT};
    void *moved = NULL;
    if (bytes && request_for(bytes) < slot.bytes && bytes >= slot.bytes / 2) {
        if (kind.type != kinds[KIND_ATOMIC].type)
            memset((char *)block + bytes, 0, slot.bytes - bytes);
        return block;
    }
    if (bytes) {
        if (!(moved = allocate_kind(kind, bytes)))
            return NULL;
        memcpy(moved, block, min_size(bytes, slot.bytes));
    }
    free_slot(&slot);
    return moved;
}
ALSO(GC_debug_realloc, GC_realloc);
ALSO(GC_debug_realloc_replacement, GC_realloc);

EXPORT void *GC_base(void *address)
{
    struct slot slot;
    return gc_find_block(address, &slot) ? (void *)slot.start : NULL;
}

EXPORT size_t GC_size(const void *block)
{
    struct slot slot;
    return gc_find_block(block, &slot) ? slot.bytes : 0;
}

EXPORT int GC_is_heap_ptr(const void *address)
{
    struct slot slot;
    return heap_resolve(gc_collector()->heap, (uintptr_t)address, &slot) &&
           slot.span->type != TYPE_MALLOC;
}
