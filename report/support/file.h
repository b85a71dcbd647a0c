/* Whole files: small ones read in one piece, and any written completely or not at all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "report/support/message.h"

/* A file being written. Its name keeps the old contents, if any, until file_commit. */
struct new_file {
    FILE *stream;
    const char *given_path;
    char *path;      /* with links followed; null if the stream is a pipe, device or stdout */
    char *temporary; /* beside `path` */
    bool named;      /* `temporary` exists */
};

/* "-" is stdout. Both end the command on failure. */
void file_create(struct new_file *file, const char *path, mode_t mode);
void file_commit(struct new_file *file);

/* Where the last part of its name has %p, puts the pid there. */
void file_name_after(struct new_file *file, uint64_t pid);

/* Waits for any other command that is changing a file in that file's folder, and returns a
 * descriptor whose closing lets the next one in. */
int file_lock_folder(const struct new_file *file);

void file_discard(struct new_file *file);

/* A string for the caller to free, without any byte order mark; or null. */
char *file_read_text(const char *path, struct failure *failure);

/* An empty file in memory. */
int file_create_scratch(void);

bool file_write_all(int fd, const void *bytes, size_t count);
