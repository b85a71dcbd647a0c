/* The reader's end of format/record_file_format.h. The process may be writing meanwhile. */
#pragma once

#include "format/record_file_format.h"
#include "report/snapshot/snapshot.h"

/* Takes over the snapshot. */
typedef void record_reader_fn(void *context, struct snapshot *snapshot, enum record_ending ending);

bool record_reader_recognises(int fd);

/* Visits each seat that is taken. `unseated` gets the number of processes that found none. */
bool record_reader_each(int fd, record_reader_fn *visit, void *context, uint64_t *unseated,
                        struct failure *failure);
