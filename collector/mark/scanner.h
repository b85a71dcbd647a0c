/* The marker's inner loops, compiled once for each width of vector. */
#pragma once

#include "collector/mark/worker.h"

struct scanner {
    /* Scans the worker's queue, fed from its backlog if asked, until the queue is empty or needs
     * room, or the worker's clock is due. */
    void (*scan_queue)(struct worker *worker, bool with_backlog);
    /* Greys what the bytes point to. They are at most a slice. */
    void (*scan_bytes)(struct worker *worker, uintptr_t address, const uint8_t *bytes,
                       size_t count);
};

/* By enum arch_vectors. */
extern const struct scanner scanners[];

/* Stands in for scan_queue under [whole-words]. */
void scanner_scan_words(struct worker *worker, bool with_backlog);
