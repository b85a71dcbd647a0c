#include "scan/memory/stripes.h"

#include "scan/memory/extents.h"
#include "scan/memory/pages.h"

#include <sys/mman.h>
#include <sys/prctl.h>

/* gVisor commits this much at a first touch. */
#define NARROWEST_BYTES (2 * MIB)
enum { STRIPES_PER_CUT = 32, MOST_PIECES = 16384 };

/* Part of one mapping, of which too little is known. */
struct piece {
    struct range range;
    const struct mapping *mapping;
    size_t absent_bytes;
};

typedef ARRAY_OF(struct piece) piece_list;

/* Neither grows in a survey: see [no-own-changes]. */
static piece_list doubtful, next;

/* Figures that do not show this page as written are not believed. */
static volatile int known_page = 1;

struct round {
    struct memory *memory;
    size_t at; /* the first of `doubtful` that the extents have not passed */
    bool saw_known;
};

/* Reading it will commit it. A file's pages the kernel can drop again. */
static void give_up(struct memory *memory, const struct piece *piece)
{
    if (piece->mapping->kind == MAPPING_ANONYMOUS)
        pages_may_read_blind(memory, piece->absent_bytes);
}

static void add_untouched(struct memory *memory, struct piece piece)
{
    range_list *list = &memory->untouched;
    if (list->count && list->items[list->count - 1].end == piece.range.start)
        list->items[list->count - 1].end = piece.range.end;
    else if (list->count < list->capacity)
        list->items[list->count++] = piece.range;
    else
        give_up(memory, &piece);
}

/* An extent may reach beyond a piece, where a stripe has merged with the next mapping. */
static void judge_extent(void *argument, const struct extent *extent)
{
    struct round *round = argument;
    round->saw_known |=
        range_holds(extent->range, (uintptr_t)&known_page) && extent->resident_bytes;
    while (round->at < doubtful.count && doubtful.items[round->at].range.end <= extent->range.start)
        round->at++;
    for (size_t i = round->at;
         i < doubtful.count && doubtful.items[i].range.start < extent->range.end; i++) {
        struct range range = range_overlap(doubtful.items[i].range, extent->range);
        struct piece piece = {range, doubtful.items[i].mapping,
                              size_beyond(range_bytes(range), extent->resident_bytes)};
        if (!extent->resident_bytes)
            add_untouched(round->memory, piece);
        else if (piece.absent_bytes < NARROWEST_BYTES)
            continue;
        else if (next.count < next.capacity)
            next.items[next.count++] = piece;
        else
            give_up(round->memory, &piece);
    }
}

/* The odd stripes of one grid, up to those beside the piece, which keep it apart from the rest. */
static bool protect_stripes(const struct piece *piece, size_t width, int protection)
{
    bool done = true;
    for (uintptr_t at = align_down(piece->range.start - 1, width) | width; at <= piece->range.end;
         at += 2 * width) {
        struct range stripe = range_overlap(piece->mapping->range, (struct range){at, at + width});
        if (range_bytes(stripe))
            done &= os_call(SYS_mprotect, stripe.start, range_bytes(stripe), protection) == 0;
    }
    return done;
}

/* Parked threads run code from files. A filter may kill for PROT_EXEC, or not give it back. */
static void cut_next(struct memory *memory, size_t width)
{
    bool is_filtered = os_call(SYS_prctl, PR_GET_SECCOMP) != 0;
    for (const struct piece *piece = next.items; piece < next.items + next.count; piece++) {
        const struct mapping *mapping = piece->mapping;
        if (is_filtered ||
            (mapping->kind != MAPPING_ANONYMOUS && mapping->protection & PROT_EXEC)) {
            give_up(memory, piece);
        } else if (protect_stripes(piece, width, mapping->protection ^ PROT_EXEC)) {
            doubtful.items[doubtful.count++] = *piece;
        } else {
            protect_stripes(piece, width, mapping->protection);
            give_up(memory, piece);
        }
    }
}

/* Moves what is still doubtful to `next`, and mends the stripes, if their width is not 0. */
static bool judge_doubtful(struct memory *memory, size_t width)
{
    struct round round = {memory, .at = 0};
    known_page = 1;
    next.count = 0;
    reason why = extents_each((struct range){0, UINTPTR_MAX}, judge_extent, &round,
                              &(struct mapping_count){0});
    for (size_t i = 0; width && i < doubtful.count; i++)
        protect_stripes(&doubtful.items[i], width, doubtful.items[i].mapping->protection);
    doubtful.count = 0;
    return !why && round.saw_known;
}

static size_t width_for_next(void)
{
    size_t width = NARROWEST_BYTES;
    for (size_t i = 0; i < next.count; i++)
        while (range_bytes(next.items[i].range) > width * STRIPES_PER_CUT)
            width *= STRIPES_PER_CUT;
    return width;
}

static void find_untouched(struct memory *memory)
{
    const struct mappings *mappings = &memory->layout.mappings;
    for (const struct mapping *mapping = mappings->list.items;
         mapping < mappings->list.items + mappings->list.count; mapping++)
        if ((mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_PRIVATE_FILE) &&
            !mapping->partly_swapped && doubtful.count < doubtful.capacity)
            doubtful.items[doubtful.count++] = (struct piece){mapping->range, mapping, 0};
    bool believed = judge_doubtful(memory, 0);
    for (size_t width = width_for_next(); believed && next.count && width >= NARROWEST_BYTES;
         width /= STRIPES_PER_CUT) {
        cut_next(memory, width);
        believed = judge_doubtful(memory, width);
    }
    if (!believed)
        memory->untouched.count = 0;
    array_sort(memory->untouched.items, memory->untouched.count, sizeof(struct range));
}

reason stripes_survey(struct memory *memory)
{
    next.count = memory->untouched.count = 0;
    bool cuts = memory->residence_misleads && array_reserve(&doubtful, MOST_PIECES) &&
                array_reserve(&next, MOST_PIECES) && array_reserve(&memory->untouched, MOST_PIECES);
    reason why = memory_survey(memory, true);
    if (cuts && !why)
        find_untouched(memory);
    return why;
}
