/* Looking for leaks at exit, or when the program asks: for the command if it is checking this
 * process, and otherwise for the line that leaks=1 prints. */
#pragma once

#include "inspect/leak_search.h"

/* From the constructor, and in the child of a fork. */
void check_start(void);
void check_after_fork_in_child(void);

/* As the process ends, on any thread and even in a signal handler. It looks only once. */
void check_at_exit(void);

/* Looks now in place of at exit. If the command then finds a leak, the process ends. */
void check_early(void);

/* Looks now as well. Returns whether anything is lost. */
bool check_now(void);

/* Before an exec, which would take the evidence with it. Keeps errno. */
void check_before_exec(const struct exec_arguments *arguments);

/* Before the process aborts for passing this address to the allocator. */
void check_bad_call(const char *message, uintptr_t address, bool is_double_free);
