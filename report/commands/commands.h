/* One function for each command. Each returns the exit status. */
#pragma once

#include "report/commands/request.h"

/* These start a program. */
int command_run(const struct request *request);
int command_check(const struct request *request);
int command_audit(const struct request *request);

/* These ask a process or read a file. */
int command_leaks(const struct request *request);
int command_top(const struct request *request);
int command_why(const struct request *request);
int command_stats(const struct request *request);
int command_snapshot(const struct request *request);
int command_diff(const struct request *request);
int command_ps(const struct request *request);
int command_watch(const struct request *request);

/* These change what a process does. */
int command_collect(const struct request *request);
int command_set(const struct request *request);
