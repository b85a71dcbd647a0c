/* The command's side of the folder in format/channel_protocol.h. Failures end the command. */
#pragma once

#include "format/channel_protocol.h"
#include "report/process/drop_box.h"
#include "report/snapshot/snapshot.h"

struct check_folder {
    struct drop_box box;
    int fd;
    int events;
    off_t events_read;
};

/* Also names it in our environment. */
void check_folder_make(struct check_folder *folder);
void check_folder_remove(struct check_folder *folder);

/* Keeps room for more events, so that a process can still say that its snapshot did not fit.
 * Returns why there is none, or null. */
const char *check_folder_reserve(const struct check_folder *folder);

bool check_folder_next_event(struct check_folder *folder, struct channel_event *event);

/* Creates a file with that many bytes of `contents`. */
void check_folder_put(const struct check_folder *folder, const char *name, const void *contents,
                      size_t bytes);

/* Call snapshot_free whatever the result. */
bool check_folder_read(const struct check_folder *folder, const char *name,
                       struct snapshot *snapshot, struct failure *failure);
