/*
 * How the command gets snapshots (format/snapshot_format.h) out of processes.
 *
 * ASKING A LIVE PROCESS
 *
 *  1. The command finds the library in /proc/PID/maps and CHANNEL_SIGNAL in SigCgt. Without both it
 *     sends nothing, since the signal would kill.
 *  2. It knocks: CHANNEL_SIGNAL, queued (SI_QUEUE), with channel_knock() as the value.
 *  3. The target starts a thread with a descriptor table of its own, makes a pipe, and then takes
 *     the name CHANNEL_THREAD_NAME.
 *  4. The command finds that name in /proc/PID/task/TID/comm, and opens
 *     /proc/PID/task/TID/fd/CHANNEL_DESCRIPTOR with O_RDONLY | O_NONBLOCK.
 *  5. The thread writes one snapshot and ends. A stream without its END record was cut short.
 *
 * [kernel-guards]  Only the target's user or root can signal it or open that pipe. The way through
 *                  /proc crosses every namespace and chroot.
 * [one-at-a-time]  A knock is dropped while another is served, or during a call such as exec. The
 *                  command repeats it every CHANNEL_REPEAT_MS, after step 1 again, until it has the
 *                  pipe. A token that has been served is ignored.
 * [never-waits]    The snapshot is whole before its first byte is sent, so no thread of the program
 *                  waits for the reader. The first byte may take as long as the heap is large.
 *
 * A target that cannot start a thread makes the snapshot in the signal's handler, and leaves it as
 * a parcel: a shared, anonymous mapping whose first page is read-only, and begins with a struct
 * channel_parcel. The command finds it in /proc/PID/maps, reads it through /proc/PID/mem, and
 * knocks again with CHANNEL_REQUEST_RELEASE and the same token. Any later request releases it too.
 *
 * CHECKING A TREE OF PROCESSES
 *
 * The command makes a directory with an empty CHANNEL_EVENTS_FILE in it, holds an exclusive flock()
 * on that file for as long as it answers, and puts the directory's absolute path in
 * CHANNEL_CHECK_VARIABLE. A process may change its user, so the directory has mode 0733 and the
 * file 0622, under a name that cannot be guessed, in a parent of mode 0711.
 *
 * Each process appends whole events. Taken in order for one pid, they leave it in a state:
 *
 *   STARTED       running; if it was running or replacing itself, this is its next program
 *   EXECUTING     replacing itself; it need not have STARTED, being the child of a vfork
 *   EXEC_FAILED   as it was before EXECUTING
 *   SPAWNED       as EXECUTING, but from the parent, so the child's own events may come first
 *   FINISHED      checked
 *   the others    unchanged
 *
 * [never-clean]    Any last state but "checked", or none at all, makes the check incomplete. One
 *                  left running crashed, was killed, still runs or cannot reach the directory. One
 *                  left replacing itself became a program that does not load the library.
 * [counted-once]   The child of a fork lists the blocks that it inherited as ignored.
 */
#pragma once

#include <stdint.h>

enum {
    CHANNEL_SIGNAL = 33,
    CHANNEL_DESCRIPTOR = 1,
    CHANNEL_REPEAT_MS = 100,
    CHANNEL_OPEN_TIMEOUT_MS = 2000,   /* the thread ends if nobody opens the pipe, */
    CHANNEL_STALL_TIMEOUT_MS = 10000, /* or if the reader takes nothing for this long */
    /* A token is random and has its highest bit set, so that it prints as seven digits. */
    CHANNEL_TOKEN_BITS = 28,
    /* Of an option's new value in the siginfo_t, after si_value. The kernel delivers 48 bytes. */
    CHANNEL_VALUE_OFFSET = 32,
};

/* A printf format for the token. */
#define CHANNEL_THREAD_NAME CHANNEL_THREAD_PREFIX "%x"
#define CHANNEL_THREAD_PREFIX "tracegc:"

/* A target drops a request that it does not know. */
enum channel_request {
    CHANNEL_REQUEST_STATISTICS = 1, /* a snapshot with SNAPSHOT_PROCESS_NO_GRAPH */
    CHANNEL_REQUEST_GRAPH = 2,
    CHANNEL_REQUEST_RELEASE = 3,
    /* These are answered with the statistics, once they are done or refused. */
    CHANNEL_REQUEST_COLLECT = 4,
    CHANNEL_REQUEST_SET_MODE = 5,
    CHANNEL_REQUEST_SET_LIMIT = 6,
    CHANNEL_REQUEST_SET_SAMPLE = 7,
    CHANNEL_REQUEST_COUNT,
};

/* The setting in an answer that says why the request was refused. */
#define CHANNEL_REFUSAL_SETTING "refusal"

struct channel_parcel {
    uint64_t knock;
    uint64_t address, bytes; /* of the snapshot */
};

/* The signal's value, as sival_ptr: this mark, the request in 8 bits and the token in 32. */
#define CHANNEL_KNOCK_MARK UINT64_C(0x544743)

static inline uint64_t channel_knock(enum channel_request request, uint32_t token)
{
    return CHANNEL_KNOCK_MARK << 40 | (uint64_t)request << 32 | token;
}

#define CHANNEL_CHECK_VARIABLE "TRACEGC_CHECK"
#define CHANNEL_EVENTS_FILE "events"
#define CHANNEL_SETTINGS_FILE "settings"
/* The command answers ASKED by creating a file: the snapshot's name and one of these. */
#define CHANNEL_LOST_SUFFIX ".lost"
#define CHANNEL_CLEAN_SUFFIX ".clean"

enum channel_wish {
    CHANNEL_WISH_GRAPH = 1 << 0, /* snapshots hold every block, and not just the lost ones */
    CHANNEL_WISH_HEAP_PROFILE = 1 << 1,
    CHANNEL_WISH_DESCRIPTORS = 1 << 2,
};

/* The command writes these before it starts the program. The file may stop short. */
struct channel_settings {
    uint32_t wishes; /* enum channel_wish bits */
    /* What to put back in an environment that has lost the check: NAME=value strings, LD_PRELOAD
     * first, and then an empty one. */
    char variables[8188];
};

/* Each comment gives the event's text. The value is the parent's pid in the first, second and
 * fourth. A snapshot is whole before an event names it. */
enum channel_event_kind {
    CHANNEL_EVENT_STARTED = 1,     /* the program's name */
    CHANNEL_EVENT_EXECUTING = 2,   /* the new program's name */
    CHANNEL_EVENT_EXEC_FAILED = 3, /* empty */
    CHANNEL_EVENT_SPAWNED = 4,     /* the new program's name; the pid is the child's */
    /* A snapshot's name in the directory. The process is in __lsan_do_recoverable_leak_check() or
     * __lsan_do_leak_check(), and waits for a report to be printed and for the verdict. It counts
     * towards the check's result only if FINISHED names it too. */
    CHANNEL_EVENT_ASKED = 5,
    CHANNEL_EVENT_FINISHED = 6, /* a snapshot's name in the directory */
    CHANNEL_EVENT_LEAVING = 7,  /* the same, from before an exec. EXEC_FAILED takes it back */
    CHANNEL_EVENT_MISUSED = 8,  /* the same, with a SNAPSHOT_BAD_CALL and no graph */
    CHANNEL_EVENT_UNSAVED = 9,  /* the same, or empty; the value is the errno that stopped it */
    CHANNEL_EVENT_REAPED = 10,  /* empty; the pid is a child's, and the value its wait status */
    CHANNEL_EVENT_MARKED = 11,  /* the test that begins, or empty as it ends */
};

enum { CHANNEL_TEXT_BYTES = 244 };

struct channel_event {
    uint32_t kind; /* enum channel_event_kind */
    int32_t pid;
    char text[CHANNEL_TEXT_BYTES]; /* cut to fit, and ended by a zero byte */
    int32_t value;
};
