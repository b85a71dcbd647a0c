/* Reading what a command's operand names: a process, a tree of them, a snapshot, a record, or a
 * folder of records. What leaves nothing to report on ends the command. */
#pragma once

#include "report/process/live.h"
#include "report/service/service.h"

struct gathering {
    struct question question;
    /* Sees each snapshot while its file is open. If set, only records and `wants_members` fill the
     * service. */
    bool (*examine)(void *context, struct snapshot *snapshot, struct failure *failure);
    void *context;
    bool wants_members;

    struct service service;
    size_t count; /* of the snapshots */
};

void sources_gather(struct gathering *gathering, const char *target, bool tree);

/* Those without the library are passed over. It ends nothing. */
void sources_ask_each(struct gathering *gathering, const pid_t *pids, size_t count);
/* The same for the records in a folder. `is_fresh` if their programs were started just now. */
void sources_read_folder(struct gathering *gathering, const char *path, bool is_fresh);

/* One process, or one snapshot file. */
void sources_read_one(const char *target, enum channel_request request, struct snapshot *snapshot);

bool sources_is_pid(const char *target);
pid_t sources_pid(const char *target);

_Noreturn void sources_die(const char *target, const char *reason);
