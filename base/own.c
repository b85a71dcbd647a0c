#include "base/own.h"

#include "base/check.h"
#include "base/os.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

/* [listed-is-mapped] A range is listed only while it is ours, wherever a stop finds its thread.
 * The reverse need not hold: an unlisted range is merely scanned. */
static struct listing {
    _Atomic uintptr_t start; /* claims the listing */
    _Atomic uintptr_t end;   /* zero while it is not in force */
} listings[OWN_MAX_RANGES];

static struct range own_zone;
static _Atomic size_t zone_cursor;

void own_set_zone(struct range zone)
{
    own_zone = zone;
}

static struct listing *find(uintptr_t start)
{
    for (struct listing *listing = listings; listing < listings + OWN_MAX_RANGES; listing++)
        if (atomic_load_explicit(&listing->start, memory_order_relaxed) == start)
            return listing;
    return NULL;
}

static bool list_or_unmap(struct range range)
{
    for (struct listing *listing; (listing = find(0));) {
        uintptr_t vacant = 0;
        if (atomic_compare_exchange_strong(&listing->start, &vacant, range.start)) {
            atomic_store(&listing->end, range.end);
            return true;
        }
    }
    os_unmap(range);
    return false;
}

/* The kernel picks another address if this one is taken, as it may be once the cursor wraps. */
static uintptr_t next_hint(size_t bytes)
{
    if (!range_bytes(own_zone))
        return 0;
    size_t step = align_up(bytes, HUGE_PAGE_BYTES) + HUGE_PAGE_BYTES;
    size_t offset = bytes >= HUGE_PAGE_BYTES
                        ? align_up(atomic_fetch_add(&zone_cursor, step), HUGE_PAGE_BYTES)
                        : atomic_fetch_add(&zone_cursor, bytes);
    return own_zone.start + offset % range_bytes(own_zone);
}

/* After mlockall(MCL_FUTURE), the kernel fills every new mapping that can be accessed. */
static long map_unlocked(size_t bytes, int sharing)
{
    long start = os_call(SYS_mmap, next_hint(bytes), bytes, PROT_NONE,
                         sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0)
        return start;
    struct range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    if (os_advise(range, MADV_DONTNEED) == -EINVAL)
        os_call(SYS_munlock, start, bytes);
    long result = os_call(SYS_mprotect, start, bytes, PROT_READ | PROT_WRITE);
    if (result < 0)
        os_unmap(range);
    return result < 0 ? result : start;
}

static void *map(size_t bytes, int sharing, bool sparse)
{
    bytes = align_up(bytes, os_page_bytes());
    long start = sparse ? map_unlocked(bytes, sharing) : -1;
    if (start < 0)
        start = os_map(next_hint(bytes), bytes, sharing, MAP_NORESERVE);
    if (start < 0 || !list_or_unmap((struct range){(uintptr_t)start, (uintptr_t)start + bytes}))
        return NULL;
    return (void *)start;
}

void *own_map(size_t bytes)
{
    return map(bytes, MAP_PRIVATE, false);
}

void *own_map_shared(size_t bytes)
{
    return map(bytes, MAP_SHARED, false);
}

void *own_map_sparse(size_t bytes, bool shared)
{
    return map(bytes, shared ? MAP_SHARED : MAP_PRIVATE, true);
}

void own_unmap(void *memory)
{
    if (!memory)
        return;
    struct listing *listing = find((uintptr_t)memory);
    TG_CHECK(listing);
    struct range range = {(uintptr_t)memory, atomic_exchange(&listing->end, 0)};
    atomic_store(&listing->start, 0);
    os_unmap(range);
}

bool own_extend(struct range range)
{
    range.end = align_up(range.end, os_page_bytes());
    struct listing *listing = find(range.start);
    if (!listing)
        return os_map_at(range) == 0 && list_or_unmap(range);
    uintptr_t end = atomic_load(&listing->end);
    if (range.end <= end)
        return true;
    if (os_map_at((struct range){end, range.end}) != 0)
        return false;
    atomic_store(&listing->end, range.end);
    return true;
}

void *own_carve(struct slab *slab, size_t bytes, size_t least_bytes)
{
    if (range_bytes(slab->rest) < bytes) {
        size_t more_bytes = max_size(least_bytes, slab->mapped_bytes / 2);
        uintptr_t start = (uintptr_t)own_map(more_bytes);
        if (!start)
            return NULL;
        *slab = (struct slab){{start, start + more_bytes}, slab->mapped_bytes + more_bytes};
    }
    slab->rest.start += bytes;
    return (void *)(slab->rest.start - bytes);
}

size_t own_ranges(struct range ranges[OWN_MAX_RANGES])
{
    size_t count = 0;
    for (size_t i = 0; i < OWN_MAX_RANGES; i++) {
        struct range range = {atomic_load(&listings[i].start), atomic_load(&listings[i].end)};
        if (range.start && range.end > range.start)
            ranges[count++] = range;
    }
    return count;
}
