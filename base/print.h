/* Text without malloc, stdio or the locale: safe in signal handlers, tasks and stops.
 *
 * Formats take %d, %u and %x with an optional l or z, %p, %c, %s, %.*s and %%. Control characters
 * in a string argument come out as '?', so that users' text cannot drive a terminal. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Cuts the text to fit, always ends it with a zero byte, and returns its length. */
__attribute__((format(printf, 3, 4))) size_t print_format(char *buffer, size_t capacity,
                                                          const char *format, ...);

/* Writes "tracegc: ", the text and a newline in one write, to the log file or else to stderr.
 * In the file, which many processes share, a line ends with the time, the pid and the name. */
__attribute__((format(printf, 1, 2))) void print_line(const char *format, ...);
__attribute__((format(printf, 1, 0))) void print_line_list(const char *format, va_list arguments);
/* The same for what happens in the life of a service. It ends that way on stderr too. */
__attribute__((format(printf, 1, 2))) void print_event(const char *format, ...);

/* The last part of the path that the program was started by. */
const char *print_program_name(void);

/* Sends later lines to the file, which is opened anew for each so that no descriptor stays open.
 * A relative path is fixed against the current directory. Returns 0 or a negated errno. */
long print_to_file(const char *path);
/* Unless there is a log file: sends later lines to a copy of stderr, which is about to be closed.
 */
void print_keep_standard_error(void);

/* The options ask for lines that tasks print, so see to it that those reach stderr. */
void print_expect_lines(void);
