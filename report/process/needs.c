#include "report/process/needs.h"

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/process/launch.h"
#include "report/support/file.h"
#include "report/support/text.h"

/* As much of a script's first line as the kernel reads. */
enum { FIRST_LINE_BYTES = 256, MOST_INTERPRETERS = 4 };

/* Null if the file is no script. */
static char *interpreter_of(const char *path)
{
    char line[FIRST_LINE_BYTES] = "", *rest;
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool is_script = file && fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0;
    if (file)
        fclose(file);
    char *word = is_script ? strtok_r(line + 2, " \t\n", &rest) : NULL;
    if (word && strcmp(text_base_name(word), "env") == 0)
        while ((word = strtok_r(NULL, " \t\n", &rest)) && (*word == '-' || strchr(word, '=')))
            continue;
    return word ? launch_find_program(word) : NULL;
}

/* The program inherits our pending signals, and must not find one for this child. */
static void reap(pid_t child, bool signal_was_pending)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    waitpid(child, NULL, 0);
    if (!signal_was_pending)
        sigtimedwait(&set, NULL, &(struct timespec){0});
}

/* The loader runs none of the program's code for this. */
static void list_libraries(char *path, int fd)
{
    Dl_info loader;
    if (!dladdr((void *)getauxval(AT_BASE), &loader))
        return;
    char *arguments[] = {(char *)loader.dli_fname, "--list", path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
    sigset_t pending;
    sigpending(&pending);
    pid_t child;
    if (posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0)
        reap(child, sigismember(&pending, SIGCHLD));
    posix_spawn_file_actions_destroy(&actions);
}

static bool lists_libgc(char *path)
{
    int fd = file_create_scratch();
    list_libraries(path, fd);
    FILE *list = fdopen(fd, "r");
    if (!list) {
        close(fd);
        return false;
    }
    bool found = false;
    fseek(list, 0, SEEK_SET);
    for (char word[64]; !found && fscanf(list, "%63s", word) == 1;)
        found = strcmp(word, "libgc.so.1") == 0 || strcmp(word, "libtracegc-gc.so.0") == 0;
    fclose(list);
    return found;
}

bool needs_libgc(const char *program)
{
    char *path = launch_find_program(program), *interpreter;
    for (int i = 0; path && i < MOST_INTERPRETERS && (interpreter = interpreter_of(path)); i++) {
        free(path);
        path = interpreter;
    }
    /* The loader finds $ORIGIN from the path that it is given, and the kernel from the real one. */
    char *real = path && access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
    bool needs = real && lists_libgc(real);
    free(real);
    free(path);
    return needs;
}
