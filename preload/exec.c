/* The exec family. Its members call one another inside libc, so each needs a wrapper. */
#include "preload/wrap.h"

#include <stdarg.h>
#include <unistd.h>

typedef char *const *strings;

WRAP(int, execve, (const char *, strings, strings), SYS_execve)
WRAP(int, execvpe, (const char *, strings, strings), SYS_execve)
WRAP_WITH(int, execv, (const char *, strings), WRAP_MAKE(attempt_execve, SYS_execve, a, b, environ))
WRAP_WITH(int, execvp, (const char *, strings),
          WRAP_MAKE(attempt_execvpe, SYS_execve, a, b, environ))
WRAP_RECENT(int, execveat, (int, const char *, strings, strings, int))

static long attempt_fexecve(const struct system_call *call)
{
    const long *a = call->arguments;
    return NEXT(fexecve)((int)a[0], (strings)a[2], (strings)a[3]);
}

WRAP_WITH(int, fexecve, (int, strings, strings),
          WRAP_MAKE(attempt_fexecve, SYS_execveat, a, "", b, c))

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
    return (int)WRAP_MAKE(form == SEARCHES_PATH ? attempt_execvpe : attempt_execve, SYS_execve,
                          path, words, variables);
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
