/* The start and the end of the process, and of its libraries. */
#include "inspect/capture.h"
#include "runtime/bypass.h"
#include "runtime/calls/watch.h"
#include "runtime/check.h"
#include "runtime/fork.h"
#include "runtime/next.h"
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void)
{
    runtime_start(watch_note_stop);
    bypass_start();
}

EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *module)
{
    fork_register_handlers();
    return NEXT(__register_atfork)(prepare, parent, child, module);
}

EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);
    capture_forget_trails();
    return result;
}

/* Its parent ends inside libc, past every exit handler and wrapper. */
EXPORT int daemon(int keeps_directory, int keeps_descriptors)
{
    check_at_exit();
    return NEXT(daemon)(keeps_directory, keeps_descriptors);
}

/* Many programs close stderr as they exit, to learn of a failed write. */
EXPORT int fclose(FILE *stream)
{
    if (stream == stderr)
        runtime_before_closing_stderr();
    return NEXT(fclose)(stream);
}

EXPORT void _exit(int status)
{
    runtime_finish(NULL);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
