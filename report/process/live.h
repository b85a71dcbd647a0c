/* The command's end of asking a live process, as format/channel_protocol.h lays it down. */
#pragma once

#include "format/channel_protocol.h"
#include "report/snapshot/snapshot.h"

struct question {
    enum channel_request request;
    uint64_t value;  /* of a setting */
    int patience_ms; /* until it begins to answer; 0 for the usual */
};

enum live_result { LIVE_ANSWERED, LIVE_GONE, LIVE_WITHOUT_LIBRARY, LIVE_FAILED };

/* With LIVE_ANSWERED the snapshot is whole, and the caller's to free. Otherwise the failure is a
 * sentence that names the process. */
enum live_result live_ask(pid_t pid, struct question question, struct snapshot *snapshot,
                          struct failure *failure);
