/* What one of the program's descriptors is, as far as it decides how a call on it waits. Safe in a
 * handler. Where the kernel does not answer, each gives the value that changes least. */
#pragma once

#include "base/bits.h"

enum descriptor_kind {
    DESCRIPTOR_FILE,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_ENDLESS, /* /dev/zero, /dev/urandom and their like, which fill any buffer */
    DESCRIPTOR_TERMINAL,
    DESCRIPTOR_OTHER,
};

enum descriptor_kind descriptor_kind(long fd);
bool descriptor_blocks(long fd);

/* An integer option of SOL_SOCKET, or 0. */
int descriptor_socket_option(long fd, int option);
/* SO_RCVTIMEO or SO_SNDTIMEO, or 0. */
uint64_t descriptor_socket_timeout_ns(long fd, int option);

/* How long a terminal waits for its first byte, or 0. */
uint64_t descriptor_terminal_timeout_ns(long fd);
/* How many bytes a terminal waits for without any timer, or 0. */
size_t descriptor_terminal_minimum(long fd);
