/* What the shelf knows of each chunk, and learning it from the kernel. */
#pragma once

#include "collector/shelf/shelf.h"

struct chunk_run {
    size_t first, end;
};

/* Those that the range meets, of the first `count`. */
struct chunk_run chunks_meeting(const struct heap *heap, struct range range, size_t count);

/* The pages of a chunk that the range meets. */
page_set pages_meeting(const struct heap *heap, size_t chunk, struct range range);
void pages_each_run(const struct heap *heap, size_t chunk, page_set pages, range_fn *visit,
                    void *argument);

static inline size_t pages_bytes(page_set pages)
{
    return (size_t)__builtin_popcount(pages) * SHELF_PAGE_BYTES;
}

/* Returns whether that is news. Any thread may call it. */
static inline bool chunk_set_shelved(struct heap *heap, struct span *chunk, bool shelved)
{
    uint8_t old = shelved ? atomic_fetch_or(&chunk->shelving, CHUNK_SHELVED)
                          : atomic_fetch_and(&chunk->shelving, (uint8_t)~CHUNK_SHELVED);
    bool is_news = (bool)(old & CHUNK_SHELVED) != shelved;
    if (is_news)
        heap->shelved_bytes += shelved ? CHUNK_BYTES : -(size_t)CHUNK_BYTES;
    return is_news;
}

/* Visits each run of chunks that have this errand. */
void records_each_errand(struct shelf *shelf, struct chunk_run within, enum errand errand,
                         void (*visit)(void *argument, struct chunk_run run), void *argument);

/* Gives every chunk a record with no errand, and begins [calm]. False if memory is exhausted. */
bool records_renew(struct shelf *shelf);

/* The chunk was wanted, so it is to stay for a while. */
void record_return(struct shelf_record *record);

/* Finds out which pages of these chunks are in RAM, and counts those that came back. */
void records_look(struct shelf *shelf, struct chunk_run run);

/* Finds out which chunks are plain, and which files are still mapped. False if there is no telling.
 */
bool records_survey(struct shelf *shelf);

struct shelf_file *records_file(const struct shelf *shelf, uint64_t inode);
/* What the files take on the disk. */
size_t records_disk_bytes(const struct shelf *shelf);

/* Prints the reason why pages stay in RAM, once. */
void shelf_complain(struct shelf *shelf, reason why);

/* These take and release a lock of the heap, unless a stop holds them all. */
void shelf_lock(const struct shelf *shelf, struct lock *lock);
void shelf_unlock(const struct shelf *shelf, struct lock *lock);
