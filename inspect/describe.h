/* The records of a snapshot that are not its graph: the process, its statistics, and the names that
 * the graph refers to. Sites and what was reclaimed are for a job of the driver's to describe. */
#pragma once

#include "format/snapshot_encoder.h"
#include "inspect/sites.h"
#include "inspect/subject.h"
#include "inspect/test_marks.h"

/* The first record. It opens files, so call it in a task. */
void describe_process(struct snapshot_encoder *encoder, const struct subject *subject,
                      uint64_t flags);
void describe_incomplete(struct snapshot_encoder *encoder, reason why);
void describe_counter(void *encoder, const char *name, uint64_t value);
void describe_thread(struct snapshot_encoder *encoder, int tid);

void describe_statistics(struct snapshot_encoder *encoder, const struct subject *subject);
void describe_reclaimed(struct snapshot_encoder *encoder, const struct subject *subject);

/* Writes the site as of that test, unless the snapshot has it already, and returns its id there. */
uint64_t describe_site(struct snapshot_encoder *encoder, site_id id, test_id test);
/* Those that have been seen, so call it last. */
void describe_modules(struct snapshot_encoder *encoder);
