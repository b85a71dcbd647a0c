/* Finding what is lost now, without reclaiming it, for a thread that is exiting or asks. */
#pragma once

#include "inspect/subject.h"

struct leak_total {
    uint64_t blocks, bytes;
};

/* What the thread is passing to exec, which may be in no frame of the program's. */
struct exec_arguments {
    const char *path;
    char *const *lists[2]; /* each NULL, or ending in NULL */
};

/* In a job that the thread waits for. With an encoder, it writes the lost blocks and the edges
 * between them, or else the whole graph. `passed` may be NULL. The total means nothing if the world
 * has failed. */
struct leak_total leak_search(const struct subject *subject, struct snapshot_encoder *encoder,
                              bool whole_graph, const struct exec_arguments *passed);
