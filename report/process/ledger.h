/*
 * What has become of each process under `check`, going by the events of format/channel_protocol.h.
 */
#pragma once

#include <sys/types.h>

#include "format/channel_protocol.h"
#include "report/analysis/findings.h"
#include "report/process/selection.h"

struct ledger {
    const struct selection *selection;
    struct findings *findings; /* gets each process that goes unchecked, and each marked test */
    const char *lost_events;   /* why events may be missing, or null */
    struct table entries;      /* by pid */
};

/* What a process is running as. Strings are [clean-text]. */
struct role {
    pid_t pid;
    const char *program;
    const char *test; /* that started it, or null */
};

/* We have started this program ourselves. */
void ledger_expect(struct ledger *ledger, pid_t pid, const char *program);
void ledger_apply(struct ledger *ledger, const struct channel_event *event);

/* Someone has waited for this process. */
void ledger_note_end(struct ledger *ledger, pid_t pid, int wait_status);

struct role ledger_role(struct ledger *ledger, pid_t pid);

/* Whether the process counts. If not, the findings say so. `executable` may be null. */
bool ledger_admit(struct ledger *ledger, struct role role, const char *executable);

/* Accounts for each process that was not checked, and frees the ledger. */
void ledger_close(struct ledger *ledger);
