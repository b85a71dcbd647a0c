/* Snapshots of the running process, in our own memory. Call these in a task or a job. */
#pragma once

#include "inspect/subject.h"

struct dump;

enum dump_depth { DUMP_BRIEF, DUMP_WITH_STACKS };

/* These three return NULL when memory is exhausted. The refusal, or NULL, answers a request. */
struct dump *dump_statistics(const struct subject *subject, reason refusal);
/* For a record, with as many stacks as fit. Unless it is brief, call it in a job. */
struct dump *dump_summary(const struct subject *subject, enum dump_depth depth, size_t most_bytes);
/* In a job of the driver's. The graph is taken from a clone if that is allowed and possible, and
 * otherwise in a stop. If the world fails, the snapshot says why. */
struct dump *dump_graph(const struct subject *subject, bool may_clone);

struct range dump_bytes(const struct dump *dump);
/* Makes statistics or a graph a parcel, as format/channel_protocol.h describes it. */
void dump_leave_as_parcel(struct dump *dump, uint64_t knock);
/* Takes NULL too. */
void dump_release(struct dump *dump);

/* In a stop or in the clone: one block, with its site and its edges. */
void dump_block(struct graph_writer *writer, const struct slot *slot);
