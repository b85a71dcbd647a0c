/* What the entry points ask of the one collector: its start and end, and keeping cycles out of the
 * way of calls that a cycle would disturb. Everything here keeps errno. */
#pragma once

#include "base/world.h"
#include "runtime/fork.h"

#include <ucontext.h>

/* From the constructor. `interrupted` runs last in each stop signal's handler. */
void runtime_start(void (*interrupted)(ucontext_t *context));
/* As the process ends: the check, and the closing lines that the options ask for. */
void runtime_finish(void *unused);
/* Those lines then go through a copy of it. */
void runtime_before_closing_stderr(void);

/* NULL only if the address space has no room for a heap. */
struct collector *runtime_collector(void);
/* Once there is a collector. */
const struct options *runtime_options(void);
/* In a job: whether a thread of the program waits for all of it. */
bool runtime_job_is_awaited(void);
/* In a stop or in the clone. */
void runtime_each_stack_pointer(void (*visit)(void *argument, uintptr_t sp), void *argument);

/* False in a vfork child, and in the child of a fork that we did not see. */
bool runtime_is_own_process(void);

/* From exclude to allow there is no cycle, no task, no clone and no stop signal on its way. One
 * under way is cut short, or left stuck if the caller has interrupted the allocator. They nest, any
 * number of threads may be between them, they are safe in a signal handler, and they do nothing
 * unless runtime_is_own_process(). */
void runtime_exclude_cycles(void);
void runtime_allow_cycles(void);

/* Before the program protects, advises or maps over pages from this address, which may be anywhere.
 * The second is for a guard region, which the mappings do not show. */
void runtime_pages_altered(uintptr_t address);
void runtime_guard_installed(uintptr_t address);
