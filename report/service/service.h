/*
 * A service: some processes, each as a snapshot or a record describes it, without their graphs.
 * All zero is empty. Strings are [clean-text].
 *
 * [unknown-is-not-zero]  A figure that a process did not give is UNKNOWN, and so is any sum of it.
 */
#pragma once

#include "report/snapshot/snapshot.h"
#include "report/symbols/stack.h"

#define UNKNOWN UINT64_MAX

/* SNAPSHOT_MOMENT. */
struct moment {
    uint64_t time_ms, heap_bytes, used_bytes, live_bytes, reclaimed_bytes;
    uint64_t resident_bytes, anonymous_bytes; /* or UNKNOWN */
};

/* UNKNOWN before the first cycle. */
static inline uint64_t moment_live_bytes(const struct moment *moment)
{
    return moment->live_bytes || moment->reclaimed_bytes ? moment->live_bytes : UNKNOWN;
}

struct holding {
    const struct stack *stack;
    struct amount seen, estimate;
};

struct evidence {
    const char *use;
    uint64_t count, block_bytes;
    const struct stack *allocation, *user;
};

enum life { LIFE_RUNNING, LIFE_EXITED, LIFE_REPLACED, LIFE_KILLED, LIFE_UNKNOWN };

struct member {
    struct snapshot snapshot; /* its file is closed */
    enum life life;
    ARRAY(struct moment) moments;
    ARRAY(struct holding) holdings;
    ARRAY(struct evidence) evidence;
};

/* A process that should be a member, and could not be asked or read. */
struct absentee {
    uint64_t pid; /* or 0 */
    const char *name;
    const char *reason; /* a sentence that names it */
};

struct service {
    ARRAY(struct member) members;
    ARRAY(struct absentee) absentees;
    ARRAY(const char *) unseen; /* sentences on where a member could leak unseen, and what helps */
    bool is_recorded;           /* its members come from records */
};

/* Takes over the snapshot, and frees it if it fails. */
bool service_add(struct service *service, struct snapshot *snapshot, enum life life,
                 struct failure *failure);
void service_add_absentee(struct service *service, uint64_t pid, const char *name,
                          const char *reason);
void service_free(struct service *service);

/* UNKNOWN, or null, if there is none. */
uint64_t service_counter(const struct snapshot *snapshot, const char *name);
const char *service_setting(const struct snapshot *snapshot, const char *name);
/* The reason that holds, or null. */
const char *service_stand_down(const struct snapshot *snapshot);

const char *service_life_name(enum life life);

static inline uint64_t service_sum(uint64_t a, uint64_t b)
{
    return a > UNKNOWN - b ? UNKNOWN : a + b;
}
