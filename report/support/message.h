/* What the command says on stderr, and its exit statuses. Every message is escaped as text. */
#pragma once

#include <stdbool.h>

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_LEAKS = 23,
    STATUS_INCOMPLETE = 24,
    STATUS_UNSAFE = 25,
    STATUS_UNHEALTHY = 26,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Why a reader refused its input. The caller adds the file's name. */
struct failure {
    char reason[400];
};

/* Returns false, for the caller to pass on. */
bool failure_set(struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void message_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void message_die(enum status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Progress shows only once the work has taken a second since this call. */
void message_start_progress(void);
void message_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
