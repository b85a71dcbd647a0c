/* The writer's end of format/record_file_format.h. One thread uses it at a time.
 *
 * The file is mapped and no descriptor is kept, so it stays within reach whatever rights the
 * process gives up. [kernel-stores] Only the kernel stores into the mapping: a file that was cut
 * short, or a full disk, then fails a call and raises no SIGBUS. */
#pragma once

#include "base/bits.h"
#include "format/record_file_format.h"

/* Fixes the directory against the current one, and makes it if need be. These two return 0 or a
 * negated errno. */
long record_file_set_directory(const char *path, size_t length);
/* Makes a file for this process, or else takes a seat in an ancestor's. */
long record_file_open(void);
bool record_file_is_open(void);

/* Before the process gives up rights: adds seats for its descendants. */
void record_file_add_seats(void);

/* At most RECORD_COPY_BYTES. If it fails, the previous snapshot stands. */
void record_file_write(struct range snapshot);
void record_file_mark(enum record_ending ending);
/* Leaves no trace, if the process still has the right to. */
void record_file_withdraw(void);

void record_file_after_fork_in_child(void);
