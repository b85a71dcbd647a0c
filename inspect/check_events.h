/* This process's side of the directory in format/channel_protocol.h.
 *
 * These keep errno, and are safe in a signal handler and in the child of a vfork. Outside a check
 * they do nothing. */
#pragma once

#include "base/bits.h"
#include "format/channel_protocol.h"

/* Takes the value of CHANNEL_CHECK_VARIABLE. False if it is no directory's absolute path. */
bool check_events_start(const char *directory);

bool check_events_are_wanted(void);

/* All zero outside a check. */
extern __attribute__((visibility("hidden"))) struct channel_settings check_events_settings;

void check_events_send(enum channel_event_kind kind, int pid, const char *text, int value);

/* For the wrappers of exec. */
void check_note_exec(const char *path);
void check_note_exec_failed(void);

enum { CHECK_FILE_NAME_BYTES = 48 };

/* Creates a file for a snapshot and fills in its name. Returns a descriptor or a negated errno. */
long check_events_create_file(char name[CHECK_FILE_NAME_BYTES]);

/* Sends ASKED, and returns whether the command found a leak. `otherwise` if it has gone. */
bool check_events_ask(const char *name, bool otherwise);
