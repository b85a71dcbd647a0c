#include "collector/heap/large.h"

#include "base/check.h"
#include "collector/heap/chunks.h"
#include "collector/heap/zero.h"

#include <string.h>
#include <sys/mman.h>

/* Below this, a copy costs less than the page faults that follow a remapping. */
#define REMAPPED_FROM_BYTES (2 * MIB)

static void account(struct heap *heap, size_t old_chunks, size_t new_chunks)
{
    atomic_fetch_add_explicit(&heap->used_bytes,
                              ((ptrdiff_t)new_chunks - (ptrdiff_t)old_chunks) * CHUNK_BYTES,
                              memory_order_relaxed);
}

struct span *large_take(struct heap *heap, size_t request, size_t alignment)
{
    size_t count = large_chunks_for(request), aligned_to = max_size(1, alignment / CHUNK_BYTES);
    if (count + aligned_to > heap->most_chunks)
        return NULL;
    lock_acquire(&heap->chunks.lock);
    struct span *span = chunks_take(heap, count, aligned_to);
    if (span) {
        span->asked_chunks = (uint32_t)count;
        span->states = &span->large_state;
        state_store(span->states, SLOT_TAKEN);
        chunks_publish(span, SPAN_LARGE);
        account(heap, 0, count);
    }
    lock_release(&heap->chunks.lock);
    return span;
}

void large_zero(struct heap *heap, const struct span *chunks, size_t count)
{
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && chunks[end].backing == BACKING_DIRTY;)
            end++;
        zero_range(chunk_range(heap, span_index(heap, chunks + first), end - first));
    }
}

void large_give(struct heap *heap, struct span *span, bool reclaimed)
{
    /* A fresh mapping can merge with its neighbours again, and a process may have only so many.
     * Without one there may be a hole here, so the span stays out of use. */
    if (span_is_altered(span) && !os_map_over(span_range(heap, span)))
        return;
    lock_acquire(&heap->chunks.lock);
    for (size_t i = 0; span_is_altered(span) && i < span->chunks; i++)
        span[i].huge = false;
    _Atomic uint8_t *marks = atomic_load_explicit(&span->marks, memory_order_relaxed);
    if (marks)
        state_store(marks, 0);
    account(heap, span->chunks, 0);
    chunks_give(heap, span->first, span->chunks,
                span_is_altered(span) ? BACKING_CLEAN : BACKING_DIRTY, reclaimed);
    lock_release(&heap->chunks.lock);
}

void large_set_asked(struct span *span, size_t request)
{
    span->asked_chunks = (uint32_t)min_size(large_chunks_for(request), span->chunks);
}

/* By [pages-altered], a tail that cannot be made plain stays with its block. */
static void cut_tail(struct heap *heap, struct span *span, size_t count)
{
    size_t first = span->first + count, cut = span->chunks - count;
    bool altered = span_is_altered(span);
    if (altered && !os_map_over(chunk_range(heap, first, cut)))
        return;
    for (size_t i = 0; altered && i < cut; i++)
        heap->spans[first + i].huge = false;
    span->chunks = (uint32_t)count;
    chunks_give(heap, first, cut, altered ? BACKING_CLEAN : BACKING_DIRTY, false);
}

bool large_resize(struct heap *heap, struct span *span, size_t request)
{
    size_t count = large_chunks_for(request), old_count = span->chunks;
    if (count > heap->most_chunks)
        return false;
    if (count < span->asked_chunks || count > old_count) {
        lock_acquire(&heap->chunks.lock);
        if (!heap_layout_is_held(heap) && count < old_count)
            cut_tail(heap, span, count);
        else if (!heap_layout_is_held(heap))
            chunks_grow(heap, span, count - old_count);
        account(heap, old_count, span->chunks);
        lock_release(&heap->chunks.lock);
    }
    large_set_asked(span, request);
    return count <= span->chunks;
}

static bool is_hole(uintptr_t page)
{
    return os_advise((struct range){page, page + os_page_bytes()}, MADV_NORMAL) == -ENOMEM;
}

/* How much of the start of the range is a hole, where the rest is mapped. */
static size_t leading_hole_bytes(uintptr_t start, size_t bytes)
{
    size_t page = os_page_bytes(), low = 0, high = is_hole(start) ? bytes / page : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (!is_hole(start + middle * page))
            high = middle;
        else
            low = middle + 1;
    }
    return low * page;
}

/* mremap() refuses a range that spans mappings, on most kernels, so halve it until none does. Newer
 * ones move mapping after mapping, and may fail partway, as they do at one that is tracked. */
static void move_pages(uintptr_t to, uintptr_t from, size_t bytes)
{
    for (size_t done = 0, step = bytes; done < bytes;) {
        step = min_size(step, bytes - done);
        long result =
            os_call(SYS_mremap, from + done, step, step, MREMAP_MAYMOVE | MREMAP_FIXED, to + done);
        size_t moved = result < 0 ? leading_hole_bytes(from + done, step) : 0;
        if (moved) {
            done += moved;
            continue;
        }
        if (result == -EFAULT && step > CHUNK_BYTES) {
            step = align_up(step / 2, CHUNK_BYTES);
            continue;
        }
        if (result < 0) {
            /* A failed call may have unmapped its target already. */
            struct range rest = {to + done, to + bytes};
            TG_CHECK(os_map_over(rest) || os_is_readable(rest.start));
            memcpy((void *)rest.start, (void *)(from + done), range_bytes(rest));
            return;
        }
        done += step;
        step *= 2;
    }
}

/* A seccomp filter may refuse either the move, or the mapping that repairs what it leaves. */
static bool may_remap(void)
{
    const long move[6] = {[3] = MREMAP_MAYMOVE | MREMAP_FIXED};
    const long repair[6] = {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                            -1};
    return os_permits(SYS_mremap, move) && os_permits(SYS_mmap, repair);
}

void large_move(struct heap *heap, struct span *to, struct span *from)
{
    struct range source = span_range(heap, from);
    uintptr_t target = span_range(heap, to).start;
    /* Where the target is resident already, remapping would throw its pages away. */
    if (range_bytes(source) < REMAPPED_FROM_BYTES || to->dirty_chunks >= from->chunks ||
        !may_remap()) {
        memcpy((void *)target, (void *)source.start, range_bytes(source));
        return;
    }
    span_alter_pages(to);
    span_alter_pages(from);
    move_pages(target, source.start, range_bytes(source));
}
