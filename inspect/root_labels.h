/* Writing the roots of a snapshot, each with what holds it: a global, a frame, a precise heap. In a
 * stop or in the clone. */
#pragma once

#include "format/snapshot_encoder.h"
#include "inspect/pointers.h"

void root_labels_write(struct snapshot_encoder *encoder, struct pointer_finder *finder,
                       enum root_scope scope);
