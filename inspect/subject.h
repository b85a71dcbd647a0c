/* The process under inspection, as the runtime passes it down. */
#pragma once

#include "collector/pointers.h"
#include "format/snapshot_encoder.h"
#include "scan/process.h"

struct subject {
    struct collector *collector;
    struct process *process;
    const struct options *options;
    bool checked;    /* by `tracegc check` */
    reason bypassed; /* if another allocator has the program's heap */
};

/* What writing a snapshot's roots and blocks takes. */
struct graph_writer {
    const struct subject *subject;
    struct snapshot_encoder *encoder;
    struct pointer_finder finder;
    uintptr_t vtable_answers[256]; /* recent first words, with the low bit set if they are one */
};

/* Guards the tables of samples and of spaces. It is taken for every stop and fork, with the heap's
 * locks. */
extern __attribute__((visibility("hidden"))) struct lock inspect_lock;

/* How many forks lie between the first process and this one. */
extern __attribute__((visibility("hidden"))) uint8_t inspect_forks;
