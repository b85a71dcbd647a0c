/* The program's signal handlers, which the kernel enters by way of watch_note_signal().
 *
 * Each handler gets an entry point that stays its own for ever, so installing one is still a single
 * system call: threads, signal handlers and vfork children need no lock. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* What to install in place of the handler. SIG_IGN and its like stay as they are, and so does a
 * handler for which no entry point is left. */
sighandler_t handlers_wrap(sighandler_t handler);

/* What to show the program in place of the installed handler. */
sighandler_t handlers_unwrap(sighandler_t installed);

/* Whether the kernel shows no handler but ours and glibc's. It asks about every signal. */
bool handlers_are_all_wrapped(void);

/* After the program has installed a handler with these SA_ flags. */
void handlers_installed(unsigned long flags);
