#include "collector/shelf/errands.h"

enum {
    /* What one cycle moves from file to file, at most. */
    REPACKED_CHUNKS = 8 * MIB / CHUNK_BYTES,
    /* Each place where two files meet costs a mapping, which every stop has to read about. */
    TOLERATED_SEAMS = 512,
    LEAST_MENDED_SEAMS = 4,
};

static bool is_shelved(const struct shelf *shelf, size_t chunk)
{
    return chunk_is_shelved(&shelf->heap->spans[chunk]);
}

static bool is_calm(const struct shelf *shelf, size_t chunk)
{
    return atomic_load(&shelf->heap->spans[chunk].shelving) & CHUNK_CALM;
}

/* The RAM that sending the chunk away would free. */
static size_t gain_bytes(const struct shelf *shelf, size_t chunk)
{
    const struct shelf_record *record = &shelf->records.items[chunk];
    return is_calm(shelf, chunk) ? pages_bytes(record->present & ~record->kept) : 0;
}

static size_t send_away(struct shelf *shelf, size_t chunk)
{
    struct shelf_record *record = &shelf->records.items[chunk];
    bool file_has_it = is_shelved(shelf, chunk) && !(record->written & ~record->kept);
    record->errand = file_has_it ? ERRAND_DROP : ERRAND_WRITE;
    return gain_bytes(shelf, chunk);
}

/* A chunk that was never touched needs no shelf. But between two that go, it would cost mappings.
 */
static void bridge_gaps(struct shelf *shelf)
{
    struct shelf_record *records = shelf->records.items;
    for (size_t chunk = 1; chunk + 1 < shelf->records.count; chunk++)
        if (!records[chunk].present && records[chunk].lost && !is_shelved(shelf, chunk) &&
            records[chunk - 1].errand == ERRAND_WRITE && records[chunk + 1].errand == ERRAND_WRITE)
            records[chunk].errand = ERRAND_WRITE;
}

/* A limit that kills outweighs the stay of a chunk that is unused again. */
static bool is_spare(const struct shelf *shelf, size_t chunk, uint64_t now_ns)
{
    const struct shelf_record *record = &shelf->records.items[chunk];
    return record->idle_cycles && !record->errand && gain_bytes(shelf, chunk) &&
           (now_ns >= record->stays_until_ns ||
            (shelf->plan.headroom.kills && record->idle_cycles > record->returns));
}

/* Those that have lain longest go first. */
static size_t choose_unused(struct shelf *shelf, size_t wanted_bytes, uint64_t now_ns)
{
    size_t by_age[UINT8_MAX + 1] = {0}, older_bytes = 0, chosen_bytes = 0;
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++)
        if (is_spare(shelf, chunk, now_ns))
            by_age[shelf->records.items[chunk].idle_cycles] += gain_bytes(shelf, chunk);
    size_t age = UINT8_MAX;
    for (; age > 1 && older_bytes + by_age[age] < wanted_bytes; age--)
        older_bytes += by_age[age];
    size_t of_that_age = size_beyond(wanted_bytes, older_bytes);
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++) {
        size_t cycles = shelf->records.items[chunk].idle_cycles;
        if (!is_spare(shelf, chunk, now_ns) || cycles < age || (cycles == age && !of_that_age))
            continue;
        size_t bytes = send_away(shelf, chunk);
        chosen_bytes += bytes;
        of_that_age -= cycles == age ? min_size(bytes, of_that_age) : 0;
    }
    return chosen_bytes;
}

/* Its slots can then be used again, and its part of the file can go. The audit leaves it, since
 * its other pages are still watched. */
static bool is_back_in_use(const struct shelf *shelf, size_t chunk)
{
    const struct shelf_record *record = &shelf->records.items[chunk];
    return record->came_back && !record->errand && !shelf->collector->audit &&
           is_shelved(shelf, chunk) && pages_bytes(record->present) > (size_t)CHUNK_BYTES / 4 * 3;
}

bool errands_choose(struct shelf *shelf)
{
    uint64_t now_ns = os_now_ns();
    size_t leaving_bytes = 0, returning_bytes = 0;
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++) {
        const struct shelf_record *record = &shelf->records.items[chunk];
        if (record->lost && now_ns >= record->stays_until_ns && gain_bytes(shelf, chunk))
            leaving_bytes += send_away(shelf, chunk);
    }
    if (shelf->pressure.excess_bytes > leaving_bytes)
        leaving_bytes += choose_unused(shelf, shelf->pressure.excess_bytes - leaving_bytes, now_ns);
    bridge_gaps(shelf);
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++) {
        if (is_back_in_use(shelf, chunk)) {
            shelf->records.items[chunk].errand = ERRAND_RESTORE;
            returning_bytes += CHUNK_BYTES;
        }
    }
    return shelving_is_worthwhile(leaving_bytes + returning_bytes, heap_shelved_bytes(shelf->heap),
                                  shelf->plan.thorough || shelf->pressure.excess_bytes > 0);
}

static bool may_repack(const struct shelf *shelf, size_t chunk)
{
    const struct shelf_record *record = &shelf->records.items[chunk];
    return is_shelved(shelf, chunk) && !record->errand && !(record->present & ~record->kept);
}

static bool is_wasteful(const struct shelf_file *file)
{
    return file && shelving_file_is_wasteful(file->bytes, file->mapped_bytes);
}

static bool empty_wasteful_files(struct shelf *shelf)
{
    size_t wasted_bytes = 0, count = 0;
    for (const struct shelf_file *file = shelf->files.items;
         file < shelf->files.items + shelf->files.count; file++)
        wasted_bytes += is_wasteful(file) ? file->bytes - file->mapped_bytes : 0;
    if (!shelving_repacks(wasted_bytes, records_disk_bytes(shelf), shelf->limit_bytes))
        return false;
    for (size_t chunk = 0; chunk < shelf->records.count && count < REPACKED_CHUNKS; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        if (is_shelved(shelf, chunk) && record->errand != ERRAND_RESTORE &&
            record->errand != ERRAND_WRITE && is_wasteful(records_file(shelf, record->inode))) {
            record->errand = ERRAND_WRITE;
            count++;
        }
    }
    return count;
}

static void mend_seams(struct shelf *shelf)
{
    struct shelf_record *records = shelf->records.items;
    struct chunk_run worst = {0};
    size_t all_seams = 0, most_seams = LEAST_MENDED_SEAMS - 1;
    for (size_t first = 0; first < shelf->records.count; first += REPACKED_CHUNKS) {
        size_t end = min_size(first + REPACKED_CHUNKS, shelf->records.count), seams = 0;
        for (size_t chunk = first + 1; chunk < end; chunk++)
            seams += records[chunk].inode != records[chunk - 1].inode && may_repack(shelf, chunk) &&
                     may_repack(shelf, chunk - 1);
        all_seams += seams;
        if (seams > most_seams) {
            most_seams = seams;
            worst = (struct chunk_run){first, end};
        }
    }
    for (size_t chunk = worst.first; all_seams > TOLERATED_SEAMS && chunk < worst.end; chunk++)
        if (may_repack(shelf, chunk))
            records[chunk].errand = ERRAND_WRITE;
}

void errands_add_repacking(struct shelf *shelf)
{
    if (!empty_wasteful_files(shelf))
        mend_seams(shelf);
}
