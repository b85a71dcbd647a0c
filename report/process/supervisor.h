/* Runs a program, and stays until it and its descendants have ended. Signals sent to us go to the
 * program meanwhile. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct supervisor {
    char **program;
    uint64_t linger_seconds; /* how long to wait for descendants once the program has ended */
    bool signals_orphans;    /* then they get our signals, which otherwise end the wait */

    /* Any of these may be null. `tick` runs many times a second, and before each `reaped`. */
    void (*started)(void *context);
    void (*tick)(void *context);
    void (*reaped)(void *context, pid_t pid, int wait_status);
    void (*before_signal)(void *context, int number);
    void *context;

    pid_t child;
    int start_error; /* an errno, if it could not be run */
    bool child_ended, left_running;
    int wait_status;
};

/* The environment must be ready: see launch_prepare. */
void supervisor_run(struct supervisor *supervisor);
