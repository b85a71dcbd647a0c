/* Starting a program with the library in it. */
#pragma once

#include "report/support/message.h"

/* Puts the library and its settings, which may be null, in our environment. Dies on failure. */
void launch_prepare(const char *settings);
/* The same with the library that stands in for libgc. */
void launch_prepare_for_libgc(const char *settings);

/* Whether a file's name or a soname is that of either. */
bool launch_names_library(const char *name);

/* After that: adds the library that reports where descriptors are opened. */
void launch_trace_descriptors(void);

/* What those two have put in LD_PRELOAD. */
const char *launch_preloaded(void);

/* The file that execvp would run, for the caller to free; or null. */
char *launch_find_program(const char *program);

/* Why the library would not work in a program, as "is ..."; or null if nothing shows. */
const char *launch_obstacle(const char *program);

/* The same for one obstacle alone: a sanitizer that has an allocator of its own. */
const char *launch_sanitizer(const char *path);

/* Reports a failed execvp, and gives the status that a shell would. */
enum status launch_report_failure(const char *program, int error);

/* $TMPDIR if it is absolute, or else /tmp. */
const char *launch_temporary_folder(void);
