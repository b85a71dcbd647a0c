/* Taking turns to peek at a socket that other processes may share.
 *
 * Only SO_PEEK_OFF leads past the head of a queue, and every holder of the socket sees it and moves
 * it. So a cycle takes a turn by itself, and the program's own MSG_PEEK keeps out of that. The
 * turns are record locks on the socket: they need no memory in common, and end with the process. */
#pragma once

#include <stdbool.h>

/* For a cycle. False if the turn did not come in time, or cannot be had. */
bool peeking_begin_turn(int fd);
void peeking_end_turn(int fd);

/* Around a peek of the program's. The first returns what the second takes. Both keep errno. */
int peeking_enter(int fd);
void peeking_leave(const int *entered);
