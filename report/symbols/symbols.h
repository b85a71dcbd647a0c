/*
 * Names for the addresses in a snapshot: from the snapshot itself if it has them, and otherwise
 * from the binaries. Nothing is looked up before it is asked for, so a clean run opens no binary.
 */
#pragma once

#include "format/snapshot_encoder.h"
#include "report/snapshot/snapshot.h"

/* The module with that id, or for id 0 the one at the address; or null. */
struct module *symbols_module(const struct snapshot *snapshot, uint64_t id, uint64_t address);

/* The frames of one call: several if it was inlined. */
const struct stack *symbols_call(struct snapshot *snapshot, struct site_frame call);

/* A null site has the empty stack. */
const struct stack *symbols_site(struct snapshot *snapshot, struct site *site);

/* The global or thread-local variable that holds a root, with its address in the process. */
bool symbols_variable(struct snapshot *snapshot, const struct snapshot_root *root,
                      struct symbol *found);

/* The vtable of a C++ class that an object points into. Its name is null if there is none there. */
struct symbol symbols_vtable(struct snapshot *snapshot, uint64_t address);

/* The class of a vtable, or null for none. */
const char *symbols_class(const struct symbol *vtable);
