/* Snapshots of the running process, in our own memory. Call these in a task. */
#pragma once

#include "inspect/subject.h"

struct dump;

/* Both return NULL when memory is exhausted. */
struct dump *dump_statistics(const struct subject *subject);
/* In a job of the driver's. The graph is taken from a clone if that is allowed and possible, and
 * otherwise in a stop. If the world fails, the snapshot says why. */
struct dump *dump_graph(const struct subject *subject, bool may_clone);

struct range dump_bytes(const struct dump *dump);
/* Takes NULL too. */
void dump_release(struct dump *dump);

/* In a stop or in the clone: one block, with its site and its edges. */
void dump_block(struct graph_writer *writer, const struct slot *slot);
