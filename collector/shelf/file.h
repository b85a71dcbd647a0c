/* One file of the shelf, while a cycle fills it. It has no name, and none can be given to it. A
 * `reason` reads on from "pages stay in RAM: ". */
#pragma once

#include "base/world.h"
#include "collector/policy/shelving.h"

struct file {
    int fd;
    uint64_t inode;
    size_t bytes;
};

/* Needs a descriptor table that the program does not share. */
reason file_create(struct file *file, const char *directory);
void file_close(struct file *file);

/* How much more may be written. With less than `least_bytes`, says why. */
reason file_room(const struct file *file, size_t limit_bytes, size_t taken_bytes,
                 size_t least_bytes, size_t *room_bytes);

/* After a failure of either, the file is cut back to `synced_bytes`, and must get no more. */
reason file_append(struct file *file, struct range memory);
reason file_sync(const struct file *file);
void file_cut(struct file *file, size_t synced_bytes);

/* Whether the file has these very bytes. The buffer is as long as they are. */
bool file_equals(const struct file *file, size_t offset, struct range memory, void *buffer);

/* In a stop: maps the file in place of memory that equals it. False leaves that as it was. */
bool file_map_over(const struct file *file, size_t offset, struct range memory);

/* Takes the file out of the page cache. */
void file_evict(const struct file *file);
