/* The suppressions and the baseline that flags and LSAN_OPTIONS name. Failures end the command. */
#pragma once

#include "report/analysis/baseline.h"
#include "report/analysis/suppressions.h"
#include "report/commands/request.h"

/* A relative path in LSAN_OPTIONS is also tried beside `program`, which may be null. */
void excuses_read_suppressions(struct suppressions *suppressions, const struct request *request,
                               const char *program);

/* Leaves it empty if the request names none. */
void excuses_read_baseline(struct baseline *baseline, const struct request *request);

void excuses_add_baseline(struct baseline *baseline, const char *path);

/* STATUS_LEAKS, or LSAN_OPTIONS' exitcode, where 0 keeps the program's own. */
int excuses_leak_status(void);
