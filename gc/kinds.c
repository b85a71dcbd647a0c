#include "gc/kinds.h"

#include "gc/roots.h"

#include <stdlib.h>

/* A descriptor's two low bits say what the rest is. */
enum { FORM_LENGTH, FORM_BITMAP, FORM_PROCEDURE, FORM_IN_OBJECT, FORMS };
enum {
    WORD_BITS = 64,
    BITMAP_WORDS = WORD_BITS - 2, /* its top bit is for the first word */
    MOST_PROCEDURES = 64,
    FIRST_FREE_PROCEDURE = 8,
    LONG_BITMAP_PROCEDURE = FIRST_FREE_PROCEDURE - 1,
    MOST_LONG_BITMAPS = 4096,
    INDIRECT_BIAS_BYTES = 16,
    FREE_LISTS = 129,
};

/* libgc passes the top and the limit of its mark stack, which only it can read. */
typedef void *mark_procedure(void *object, struct tracegc_marker *top, void *limit,
                             size_t argument);

struct kind kinds[MOST_KINDS], kinds_explicit;
static _Atomic unsigned kind_count = KIND_ATOMIC_UNCOLLECTABLE + 1;

static struct {
    size_t descriptor;
    bool adds_size;
} templates[MOST_TYPES];

static mark_procedure *procedures[MOST_PROCEDURES];
static _Atomic unsigned procedure_count = FIRST_FREE_PROCEDURE;

/* Each begins with its length in bits. */
static size_t *_Atomic long_bitmaps[MOST_LONG_BITMAPS];
static _Atomic size_t long_bitmap_count;

static bool has_bit(const size_t *bitmap, size_t index)
{
    return bitmap[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static size_t procedure_of(size_t descriptor)
{
    return descriptor / FORMS % MOST_PROCEDURES;
}

static size_t argument_of(size_t descriptor)
{
    return descriptor / FORMS / MOST_PROCEDURES;
}

/* Any word will do as a descriptor here, since the program may be writing it. */
static void trace_by_layout(size_t descriptor, const uintptr_t *words, size_t count,
                            struct tracegc_marker *marker)
{
    if (descriptor % FORMS == FORM_LENGTH) {
        for (size_t i = 0; i < min_size(count, descriptor / sizeof *words); i++)
            marker_visit(marker, words[i]);
    } else if (descriptor % FORMS == FORM_BITMAP) {
        for (size_t i = 0, bits = descriptor - FORM_BITMAP; bits && i < count; i++, bits <<= 1)
            if (bits >> (WORD_BITS - 1))
                marker_visit(marker, words[i]);
    } else {
        const size_t *bitmap = long_bitmaps[argument_of(descriptor) % MOST_LONG_BITMAPS];
        for (size_t i = 0; bitmap && i < min_size(count, bitmap[0]); i++)
            if (has_bit(bitmap + 1, i))
                marker_visit(marker, words[i]);
    }
}

/* libgc never reclaims memory from malloc(), so its programs keep pointers to that anywhere. */
static void trace_malloc(void *block, size_t bytes, struct tracegc_marker *marker)
{
    const struct heap *heap = gc_started->heap;
    const uintptr_t *word = block, *end = word + bytes / sizeof *word;
    for (struct slot slot; !heap->types.malloc_is_manual && word < end; word++)
        if (heap_resolve(heap, *word, &slot) && slot.span->type == TYPE_MALLOC)
            marker_visit(marker, slot.start);
}

static void trace_explicit(void *block, size_t bytes, struct tracegc_marker *marker)
{
    size_t room = bytes - sizeof(struct layout);
    struct layout layout = *(struct layout *)((char *)block + room);
    size_t step = layout.element_bytes ? layout.element_bytes : room;
    for (size_t at = 0; step && step <= room - at; at += step)
        trace_by_layout(layout.descriptor, (uintptr_t *)((char *)block + at),
                        step / sizeof(uintptr_t), marker);
    trace_malloc(block, bytes, marker);
}

static size_t descriptor_in_object(size_t descriptor, const char *block)
{
    ptrdiff_t offset = (ptrdiff_t)(descriptor - FORM_IN_OBJECT);
    if (offset >= 0)
        return *(const size_t *)(block + offset);
    const char *type = *(const char *const *)block;
    return type ? *(const size_t *)(type - offset - INDIRECT_BIAS_BYTES) : 0;
}

static bool calls_program(size_t descriptor)
{
    return descriptor % FORMS == FORM_PROCEDURE &&
           procedure_of(descriptor) != LONG_BITMAP_PROCEDURE;
}

static void trace_kind(void *block, size_t bytes, struct tracegc_marker *marker)
{
    struct slot slot;
    if (!gc_find_block(block, &slot))
        return;
    size_t descriptor = templates[slot.span->type].descriptor;
    descriptor += templates[slot.span->type].adds_size ? bytes : 0;
    if (descriptor % FORMS == FORM_IN_OBJECT)
        descriptor = descriptor_in_object(descriptor, block);
    if (!calls_program(descriptor)) {
        trace_by_layout(descriptor, block, bytes / sizeof(uintptr_t), marker);
    } else if (procedures[procedure_of(descriptor)]) {
        roots_marker = marker;
        procedures[procedure_of(descriptor)](block, marker, (char *)marker + PTRDIFF_MAX / 2,
                                             argument_of(descriptor));
        roots_marker = NULL;
    }
    trace_malloc(block, bytes, marker);
}

void kinds_start(struct heap *heap)
{
    uint8_t atomic = heap->types.malloc_is_manual ? TYPE_POINTER_FREE
                                                  : (uint8_t)type_define(heap, trace_malloc, true);
    kinds[KIND_ATOMIC] = (struct kind){atomic, false};
    kinds[KIND_NORMAL] = (struct kind){TYPE_SCANNED, false};
    kinds[KIND_UNCOLLECTABLE] = (struct kind){TYPE_SCANNED, true};
    kinds[KIND_ATOMIC_UNCOLLECTABLE] = (struct kind){atomic, true};
    kinds_explicit.type = (uint8_t)type_define(heap, trace_explicit, true);
}

struct kind kinds_at(int number)
{
    gc_collector();
    if ((unsigned)number >= kind_count)
        check_fail("there is no kind %d of objects", number);
    return kinds[number];
}

EXPORT int GC_get_kind_and_size(const void *block, size_t *bytes)
{
    struct slot slot;
    if (!gc_find_block(block, &slot))
        check_fail("GC_get_kind_and_size(%p): it is no block of the collector's", block);
    if (bytes)
        *bytes = slot.bytes;
    bool is_kept = state_load(slot.state) & SLOT_KEPT;
    for (unsigned i = 0; i < kind_count; i++)
        if (kinds[i].type == slot.span->type &&
            (kinds[i].is_kept == is_kept || i > KIND_ATOMIC_UNCOLLECTABLE))
            return (int)i;
    return KIND_NORMAL;
}

/* Only libgc's own sweep would fill these lists, so they stay empty. */
EXPORT void **GC_new_free_list(void)
{
    void **lists = calloc(FREE_LISTS, sizeof *lists);
    if (!lists)
        check_fail("no memory is left for a free list");
    collector_set_kept(gc_collector(), (uintptr_t)lists, true);
    return lists;
}
ALSO(GC_new_free_list_inner, GC_new_free_list);

/* New objects are always cleared. */
EXPORT unsigned GC_new_kind(void **free_lists, size_t descriptor, int adds_size)
{
    (void)free_lists;
    bool is_concurrent = descriptor % FORMS != FORM_IN_OBJECT && !calls_program(descriptor);
    unsigned type = type_define(gc_collector()->heap, trace_kind, is_concurrent);
    unsigned number = kind_count++;
    if (!type || number >= MOST_KINDS)
        check_fail("GC_new_kind: the program has too many kinds");
    templates[type].descriptor = descriptor;
    templates[type].adds_size = adds_size;
    kinds[number].type = (uint8_t)type;
    return number;
}
ALSO(GC_new_kind_inner, GC_new_kind);

EXPORT unsigned GC_new_proc(mark_procedure *procedure)
{
    unsigned number = procedure_count++;
    if (number >= MOST_PROCEDURES)
        check_fail("GC_new_proc: the program has too many mark procedures");
    procedures[number] = procedure;
    return number;
}
ALSO(GC_new_proc_inner, GC_new_proc);

EXPORT void *GC_mark_and_push(void *object, struct tracegc_marker *top)
{
    marker_visit(top, (uintptr_t)object);
    return top;
}

/* Without room for a long bitmap, every word up to the last pointer counts as one. */
EXPORT size_t GC_make_descriptor(const size_t *bitmap, size_t words)
{
    while (words && !has_bit(bitmap, words - 1))
        words--;
    if (words <= BITMAP_WORDS) {
        size_t descriptor = FORM_BITMAP;
        for (size_t i = 0; i < words; i++)
            descriptor |= (size_t)has_bit(bitmap, i) << (WORD_BITS - 1 - i);
        return descriptor;
    }
    size_t index = long_bitmap_count++, bytes = align_up(words, WORD_BITS) / 8;
    size_t *copy = index < MOST_LONG_BITMAPS ? malloc(sizeof *copy + bytes) : NULL;
    if (!copy)
        return words * sizeof(void *) + FORM_LENGTH;
    collector_set_kept(gc_collector(), (uintptr_t)copy, true);
    copy[0] = words;
    memcpy(copy + 1, bitmap, bytes);
    long_bitmaps[index] = copy;
    return (index * MOST_PROCEDURES + LONG_BITMAP_PROCEDURE) * FORMS + FORM_PROCEDURE;
}
