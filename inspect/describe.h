/* The records of a snapshot that are not its graph: the process, its statistics, and the names that
 * the graph refers to. Sites and what was reclaimed are for a job of the driver's to describe. */
#pragma once

#include "format/snapshot_encoder.h"
#include "inspect/sites.h"
#include "inspect/subject.h"
#include "inspect/test_marks.h"

#define describe_numbers(encoder, ...) \
    describe_number_list(encoder, (const uint64_t[]){__VA_ARGS__}, \
                         sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void describe_number_list(struct snapshot_encoder *encoder, const uint64_t *numbers, size_t count);

/* The first record. It opens files, so call it in a task. */
void describe_process(struct snapshot_encoder *encoder, const struct subject *subject,
                      uint64_t flags);
void describe_incomplete(struct snapshot_encoder *encoder, reason why);
void describe_counter(void *encoder, const char *name, uint64_t value);
void describe_setting(struct snapshot_encoder *encoder, const char *name, const char *value);
void describe_thread(struct snapshot_encoder *encoder, int tid);

void describe_statistics(struct snapshot_encoder *encoder, const struct subject *subject);
/* Where the resident memory is, which also becomes a moment of the history. In a task or a job. */
void describe_memory(struct snapshot_encoder *encoder, const struct subject *subject);
void describe_reclaimed(struct snapshot_encoder *encoder, const struct subject *subject);

/* Writes the site as of that test, unless the snapshot has it already, and returns its id there. */
uint64_t describe_site(struct snapshot_encoder *encoder, site_id id, test_id test);
/* Those that have been seen, so call it last. */
void describe_modules(struct snapshot_encoder *encoder);

/* For a snapshot that picks its own sites and modules: each of these writes only what it names. */
void describe_frames(struct snapshot_encoder *encoder, uint64_t name, size_t count);
void describe_losses(struct snapshot_encoder *encoder, site_id id,
                     const struct loss losses[LOSS_KIND_COUNT]);
void describe_module(struct snapshot_encoder *encoder, const struct module *module, uint64_t flags);
