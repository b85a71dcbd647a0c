/* The exec family. Its members call one another inside libc, so each needs a wrapper. */
#include "base/os.h"
#include "inspect/check_events.h"
#include "preload/process.h"
#include "runtime/next.h"
#include "scan/threads/stop.h"

#include <stdarg.h>
#include <unistd.h>

/* A knock that came during the exec would find no handler after it, and kill the new program. */
void process_before_exec(const char *path, struct arch_sigaction *saved)
{
    check_note_exec(path);
    const struct arch_sigaction ignore = {.handler = (void *)SIG_IGN};
    *saved = ignore;
    runtime_exclude_cycles();
    if (runtime_is_own_process())
        os_call(SYS_rt_sigaction, STOP_SIGNAL, &ignore, saved, sizeof ignore.mask);
}

void process_after_exec(const struct arch_sigaction *saved)
{
    if ((void *)saved->handler != (void *)SIG_IGN)
        os_call(SYS_rt_sigaction, STOP_SIGNAL, saved, NULL, sizeof saved->mask);
    runtime_allow_cycles();
    check_note_exec_failed();
}

#define EXEC_WRAPPER(name, path, parameters, arguments) \
    EXPORT int name parameters \
    { \
        struct arch_sigaction saved; \
        process_before_exec(path, &saved); \
        int result = NEXT(name) arguments; \
        process_after_exec(&saved); \
        return result; \
    }

typedef char *const strings[];

EXEC_WRAPPER(execv, path, (const char *path, strings words), (path, words))
EXEC_WRAPPER(execvp, path, (const char *path, strings words), (path, words))
EXEC_WRAPPER(execve, path, (const char *path, strings words, strings variables),
             (path, words, variables))
EXEC_WRAPPER(execvpe, path, (const char *path, strings words, strings variables),
             (path, words, variables))
EXEC_WRAPPER(fexecve, "", (int fd, strings words, strings variables), (fd, words, variables))
EXEC_WRAPPER(execveat, path,
             (int directory, const char *path, strings words, strings variables, int flags),
             (directory, path, words, variables, flags))

enum list_form { PLAIN, SEARCHES_PATH, ENDS_WITH_ENVIRONMENT };

/* The array goes on the stack, since a vfork child may not allocate. */
static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);

    char **words = __builtin_alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    char **variables = form == ENDS_WITH_ENVIRONMENT ? va_arg(rest, char **) : environ;

    struct arch_sigaction saved;
    process_before_exec(path, &saved);
    int result = (form == SEARCHES_PATH ? NEXT(execvpe) : NEXT(execve))(path, words, variables);
    process_after_exec(&saved);
    return result;
}

#define LIST_WRAPPER(name, form) \
    EXPORT int name(const char *path, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        int result = exec_list(form, path, first, rest); \
        va_end(rest); \
        return result; \
    }
LIST_WRAPPER(execl, PLAIN)
LIST_WRAPPER(execlp, SEARCHES_PATH)
LIST_WRAPPER(execle, ENDS_WITH_ENVIRONMENT)
