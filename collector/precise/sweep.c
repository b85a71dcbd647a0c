#include "collector/precise/sweep.h"

#include <string.h>
#include <sys/param.h>

enum {
    /* Blocks are graded by how many of this many parts the last sweep kept. */
    GRADES = 32,
    GRADE_BYTES = BLOCK_BYTES / GRADES,
    WORTH_MOVING_GRADES = 24,
    WORTH_RECYCLING_GRADES = GRADES - 1
};

struct survey {
    size_t moving_bytes;         /* of the blocks that are emptied whatever they hold */
    size_t graded_bytes[GRADES]; /* of what was kept in the others */
    size_t last_grade;           /* that is emptied */
    size_t last_grade_bytes;     /* that may still be copied from blocks of that grade */
    size_t rent_bytes;
};

typedef void block_visitor(struct precise_heap *heap, struct block *block, struct survey *survey);

static void visit_row(struct precise_heap *heap, struct region *region, size_t first, size_t count,
                      block_visitor *visit, struct survey *survey)
{
    for (size_t index = first; index < first + count; index++)
        if ((region->states[index] & ~BLOCK_YOUNG) == BLOCK_USED &&
            region->blocks[index].kind != BLOCK_TAIL)
            visit(heap, &region->blocks[index], survey);
}

/* Those that this collection may condemn, of a large object only the first. */
static void visit_blocks(struct precise_heap *heap, block_visitor *visit, struct survey *survey)
{
    const struct block *first = heap->nursery.first;
    if (!heap->full) {
        visit_row(heap, first->region, precise_block_index(first),
                  heap->nursery.bytes / BLOCK_BYTES, visit, survey);
        return;
    }
    for (struct region *region = heap->blocks.oldest; region; region = region->newer)
        visit_row(heap, region, 0, region->count, visit, survey);
}

static bool is_young(const struct precise_heap *heap, const struct block *block)
{
    return precise_nursery_holds(&heap->nursery, (uintptr_t)precise_block_start(block));
}

/* A forgotten root shows only if its object moves. */
static bool moves_everything(const struct precise_heap *heap)
{
    return heap->options.mode == TRACEGC_COPYING || heap->quarantine.enabled ||
           (heap->options.debug & TRACEGC_DEBUG_STRESS);
}

static void condemn(struct precise_heap *heap, struct block *block, struct survey *survey)
{
    block->condemned = true;
    atomic_store_explicit(&block->reached, false, memory_order_relaxed);
    block->moves = block->kind == BLOCK_MOVABLE && !heap->compacting &&
                   (moves_everything(heap) || is_young(heap, block));
    if (block->moves)
        survey->moving_bytes += BLOCK_BYTES;
    else if (block->kind == BLOCK_MOVABLE && block->bytes < BLOCK_BYTES)
        survey->graded_bytes[block->bytes / GRADE_BYTES] += block->bytes;
}

static void choose(struct precise_heap *heap, struct block *block, struct survey *survey)
{
    (void)heap;
    size_t grade = block->bytes / GRADE_BYTES;
    if (block->kind != BLOCK_MOVABLE || block->moves || grade > survey->last_grade)
        return;
    if (grade == survey->last_grade) {
        if (block->bytes > survey->last_grade_bytes)
            return;
        survey->last_grade_bytes -= block->bytes;
    }
    block->moves = true;
}

/* Sparsest first, by what the last sweep kept. If they have filled up since, the quota runs out
 * and the rest of their objects stay. */
static void choose_sparse_blocks(struct precise_heap *heap, struct survey *survey, size_t bytes,
                                 size_t grades)
{
    size_t grade = 0;
    for (; grade + 1 < grades && survey->graded_bytes[grade] <= bytes; grade++)
        bytes -= survey->graded_bytes[grade];
    survey->last_grade = grade;
    survey->last_grade_bytes = bytes;
    visit_blocks(heap, choose, survey);
}

/* [holes-once]: the marks that told of the holes are about to be overwritten. */
static void forget_holes(struct precise_heap *heap)
{
    struct space *space = &heap->space;
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        thread->buffer = (struct buffer){0};
    space->recyclable[STOCK_YOUNG] = NULL;
    if (heap->full) {
        space->recyclable[STOCK_OLD] = space->recyclable[STOCK_FIXED] = NULL;
        space->fixed = (struct buffer){0};
    }
}

void precise_sweep_condemn(struct precise_heap *heap)
{
    struct survey survey = {0};
    struct blocks *blocks = &heap->blocks;
    forget_holes(heap);
    precise_quarantine_expire(heap);
    visit_blocks(heap, condemn, &survey);
    size_t bytes = precise_sizing_set_quota(heap, survey.moving_bytes);
    if (heap->compacting || (heap->full && !moves_everything(heap)))
        choose_sparse_blocks(heap, &survey, bytes,
                             heap->compacting ? WORTH_RECYCLING_GRADES : WORTH_MOVING_GRADES);

    size_t wanted = precise_sizing_block_room(heap) / BLOCK_BYTES;
    size_t vacant = blocks->counts[BLOCK_COLD] + blocks->counts[BLOCK_WARM];
    if (wanted > vacant)
        precise_blocks_grow(blocks, 1, wanted - vacant);
}

struct tracegc_marks *precise_sweep_marks(const struct precise_heap *heap, struct block *block)
{
    struct tracegc_marks *marks = precise_block_marks(block);
    if (!atomic_load_explicit(&block->reached, memory_order_relaxed)) {
        atomic_store_explicit(&block->reached, true, memory_order_relaxed);
        memset(marks, 0, sizeof *marks);
        marks->moves = block->moves;
        marks->young = is_young(heap, block);
    }
    return marks;
}

static void keep_large(struct precise_heap *heap, struct block *block, struct survey *survey)
{
    bool young = is_young(heap, block);
    (young ? &heap->space.young : &heap->space.old)->large_bytes += block->bytes;
    survey->rent_bytes += young && block->aged ? block->bytes : 0;
    /* The tail is not counted as held, so once the object looks like lasting it must not be. */
    size_t tail_bytes = block->count * BLOCK_BYTES - block->bytes;
    if (tail_bytes && (block->aged || !young) && block[block->count - 1].dirty) {
        precise_os_discard(precise_block_start(block) + block->bytes, tail_bytes);
        block[block->count - 1].dirty = false;
    }
    block->aged = true;
}

static void keep_small(struct precise_heap *heap, struct block *block, struct survey *survey)
{
    struct space *space = &heap->space;
    enum stock stock = STOCK_OLD;
    block->bytes = precise_block_marks(block)->kept_bytes;
    if (block->kind == BLOCK_FIXED) {
        stock = STOCK_FIXED;
        space->old.fixed_bytes += block->bytes;
    } else if (is_young(heap, block)) {
        stock = STOCK_YOUNG;
        space->young.movable_bytes += block->bytes;
        survey->rent_bytes += block->bytes;
    } else {
        space->old.movable_bytes += block->bytes;
    }
    precise_quarantine_wipe_holes(&heap->quarantine, block);
    if (block->bytes / GRADE_BYTES < WORTH_RECYCLING_GRADES) {
        block->next = space->recyclable[stock];
        space->recyclable[stock] = block;
    }
}

static void sweep(struct precise_heap *heap, struct block *block, struct survey *survey)
{
    if (!block->condemned)
        return;
    block->condemned = false;
    bool reached = atomic_load_explicit(&block->reached, memory_order_relaxed);
    if (block->kind == BLOCK_LARGE && reached) {
        keep_large(heap, block, survey);
    } else if (reached && precise_block_marks(block)->kept_bytes) {
        keep_small(heap, block, survey);
    } else {
        if (block->kind == BLOCK_LARGE)
            heap->space.tail_bytes -= block->count * BLOCK_BYTES - block->bytes;
        precise_quarantine_release(heap, block);
    }
}

size_t precise_sweep_run(struct precise_heap *heap, size_t copied_bytes)
{
    struct survey survey = {0};
    heap->space.young = (struct usage){0};
    if (heap->full)
        heap->space.old = (struct usage){0};
    heap->space.old.movable_bytes += copied_bytes;
    visit_blocks(heap, sweep, &survey);
    return survey.rent_bytes;
}
