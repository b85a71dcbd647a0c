/* What /proc says of running processes. Nothing here disturbs them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "format/kernel_counters.h"
#include "report/support/memory.h"

struct presence {
    pid_t pid;
    pid_t thread; /* one that has not ended: the first may have, and then shows no mappings */
    const char *name;
    char state;
    bool catches_knocks;
    uint64_t bytes[KERNEL_COUNTER_COUNT];
};

typedef ARRAY(pid_t) pid_list;

/* The next three return 0, or an errno that is ESRCH once the process has exited. */
int presence_read(struct presence *presence, pid_t pid);
int presence_find_library(const struct presence *presence, bool *found);
/* The first thread that passes a test, or 0. */
int presence_find_thread(pid_t pid, bool (*test)(pid_t pid, pid_t thread, void *context),
                         void *context, pid_t *found);

/* A file in /proc/PID/task/TID, or null. */
FILE *presence_open(pid_t pid, pid_t thread, const char *name);

/* Whether it began so lately that it may be the child of a vfork, on its way to an exec. */
bool presence_is_newborn(pid_t pid);

/* A file that it has mapped, with the text in its path, for the caller to free; or null. */
char *presence_mapped_file(pid_t pid, const char *text);

/* The entries of a folder whose names are numbers, ascending. The caller frees the items. */
pid_list presence_list(const char *folder);

/* A process and its descendants, each after its parent. The caller frees the items. */
pid_list presence_tree(pid_t root);
