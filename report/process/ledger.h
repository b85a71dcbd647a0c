/*
 * What has become of each process under `check`, going by the events of format/channel_protocol.h.
 * All zero is empty.
 */
#pragma once

#include <sys/types.h>

#include "format/channel_protocol.h"
#include "report/analysis/findings.h"

struct ledger {
    struct table entries; /* by pid */
};

/* We have started this program ourselves. */
void ledger_expect(struct ledger *ledger, pid_t pid, const char *program);
void ledger_apply(struct ledger *ledger, const struct channel_event *event);

/* We have waited for this process. */
void ledger_note_end(struct ledger *ledger, pid_t pid, int wait_status);

/* Adds a gap for each process that was not checked, and frees the ledger. */
void ledger_close(struct ledger *ledger, struct findings *findings);
