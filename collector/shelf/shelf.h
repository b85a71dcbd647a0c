/* The shelf: chunks of the heap that were written to a file, which is mapped privately in their
 * place. They leave RAM and keep their addresses and contents. A touch brings a page back.
 *
 * [written-once] A file is filled by one cycle and never changed after. No descriptor is kept, so
 * the file goes with its last mapping, in whichever process of a family that is.
 * [synced-first] Nothing is mapped before it is safe on the disk.
 * [same-in-a-stop] A chunk changes hands in a stop, in which its copy was found equal to it.
 * [calm] A chunk changes hands only if it has had one owner, and no call of the program has named
 * it, since before the kernel said that it is plain memory.
 *
 * Whatever goes wrong leaves the pages where they are. Except in calls.h, everything here belongs
 * to whoever drives the collector, and does nothing unless that is a task. */
#pragma once

#include "collector/collector.h"
#include "collector/policy/shelving.h"

#include <limits.h>

/* A bit for each 4 KiB of a chunk. */
typedef uint16_t page_set;
enum { SHELF_PAGE_BYTES = 4096, PAGES_PER_CHUNK = CHUNK_BYTES / SHELF_PAGE_BYTES };
#define ALL_PAGES ((page_set)UINT16_MAX)

enum errand {
    ERRAND_NONE,
    ERRAND_WRITE,   /* to a new file, and map that */
    ERRAND_DROP,    /* the pages that came back, which the file still has */
    ERRAND_RESTORE, /* to plain memory */
};

/* One for each chunk. All zero when the chunk gets a new owner. */
struct shelf_record {
    uint64_t inode; /* of the file that is mapped there, or 0 */
    uint64_t stays_until_ns;
    page_set present, written;
    page_set kept;    /* they hold live blocks, and stay in RAM when the rest is shelved */
    page_set touched; /* came back, and the audit has yet to hear of it */
    uint16_t live_slots;
    uint8_t returns, idle_cycles;
    uint8_t errand;
    bool lost : 1, half_lost : 1, came_back : 1, plain : 1;
};

struct shelf_file {
    uintptr_t inode;
    size_t bytes, mapped_bytes;
};

enum { MOST_COMPLAINTS = 16, MOST_WINDOWS = 32 };

/* All zero, and then shelf_init(). */
struct shelf {
    struct collector *collector;
    struct heap *heap;
    char directory[PATH_MAX];
    size_t limit_bytes; /* SIZE_MAX for none */

    ARRAY_OF(struct shelf_record) records;
    ARRAY_OF(struct shelf_file) files; /* by inode */
    size_t resident_bytes;             /* of the heap, at the last look */
    bool sees_pages;                   /* then */
    _Atomic ptrdiff_t mapping_room;
    uint64_t rests_until_ns; /* after the disk has failed */
    bool was_restless;       /* the last stop found that no page could be exchanged */

    /* From shelf_begin() to shelf_end(). */
    bool in_cycle, has_looked;
    struct shelving_plan plan;
    struct pressure pressure;
    bool watching; /* since the last cycle: which pages the program uses */

    struct lock writing_lock; /* held while a chunk is copied to the file */

    reason complaints[MOST_COMPLAINTS];

    /* collector/shelf/reading.c */
    struct lock windows_lock;
    struct range windows[MOST_WINDOWS];
    size_t windows_opened;
};

/* A relative directory is fixed against the current one. */
void shelf_init(struct shelf *shelf, struct collector *collector, struct option_text directory,
                size_t limit_bytes);

/* Whether cycles go through the steps below. What is shelved already stays so. */
void shelf_set_in_use(struct shelf *shelf, bool in_use);

/* The steps of a cycle. Before marking: sees which pages came back, and which lay unused. */
void shelf_begin(struct shelf *shelf, struct shelving_plan plan);
/* Keeps the marker off the shelf. Of a shelved span only the blocks on kept pages stay white, and
 * its other pages that are in RAM are roots. */
void shelf_after_whitening(const struct shelf *shelf);
/* In place of the sweep: finds the chunks that are lost. Returns the bytes of their blocks. */
size_t shelf_judge(struct shelf *shelf);
/* Shelves what is due, and takes back what is in use, in stops of its own. */
void shelf_end(struct shelf *shelf);
/* The audit has that done earlier, in the stop in which it marked. */
void shelf_put_away(struct shelf *shelf);

/* Outside a cycle: brings the statistics up to date. */
void shelf_count(struct shelf *shelf);

/* Outside a cycle, and in a stop or in the clone: visits the contents of a range that is shelved,
 * with little of it in RAM at a time. False if it is not, or if this is a cycle. */
bool shelf_read(struct shelf *shelf, struct range range, bytes_fn *visit, void *argument);

/* As of the last count: visits what is on the shelf and not in RAM, in address order. */
void shelf_each_absent(const struct shelf *shelf, range_fn *visit, void *argument);

/* For the audit. Visits, once, each run of pages that has come back. */
void shelf_each_touched(struct shelf *shelf, present_fn *visit, void *argument);
/* Visits the rest of a range than what is watched, and returns the size of that: the pages that
 * were shelved, whether or not they have come back. */
size_t shelf_each_unwatched(const struct shelf *shelf, struct range range, range_fn *visit,
                            void *argument);

/* Makes these chunks plain memory again. False if another try would be in vain. */
bool shelf_restore(struct shelf *shelf, struct range range);
