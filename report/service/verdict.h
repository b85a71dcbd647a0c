/* One verdict on the audits of all of a service's processes. Strings are [clean-text].
 *
 * Evidence from any process decides. Otherwise there is no verdict unless a cycle was completed,
 * and every process that allocated much was examined. */
#pragma once

#include "report/service/service.h"

/* A process that allocates less is unlikely to have a cycle in production either. */
#define VERDICT_MUCH_BYTES ((uint64_t)8 << 20)

enum outcome { OUTCOME_NO_EVIDENCE, OUTCOME_INCOMPLETE, OUTCOME_UNSAFE };

/* Like evidence, from any number of processes. */
struct exhibit {
    struct evidence evidence;
    const struct process *process; /* the first */
    uint64_t process_count;
};

struct verdict {
    enum outcome outcome;
    uint64_t processes, judged, unsafe, cycles;
    struct amount condemned;
    uint64_t watched_bytes;         /* of those: a read would have shown */
    ARRAY(struct exhibit) exhibits; /* the most frequent first */
    ARRAY(const char *) gaps;
};

/* Whether any member is audited. */
bool verdict_applies(const struct service *service);

/* It lasts as long as the service does. */
struct verdict verdict_of(const struct service *service);
void verdict_free(struct verdict *verdict);

const char *verdict_name(enum outcome outcome);
