/* Finding what is lost now, without reclaiming it, for a thread that is exiting or asks. */
#pragma once

#include "inspect/subject.h"

struct leak_total {
    uint64_t blocks, bytes;
};

/* In a job that the thread waits for. With an encoder, it writes the lost blocks and the edges
 * between them, or else the whole graph. The total means nothing if the world has failed. */
struct leak_total leak_search(const struct subject *subject, struct snapshot_encoder *encoder,
                              bool whole_graph);
