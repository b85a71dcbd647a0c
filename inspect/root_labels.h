/* Writing the roots of a snapshot, each with what holds it: a global, a frame, a precise heap. In a
 * stop or in the clone. */
#pragma once

#include "inspect/subject.h"

void root_labels_write(struct graph_writer *writer, enum root_scope scope);
