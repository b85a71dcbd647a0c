/* Going on with a call that moves data, or makes a connection, after a stop has cut it short. */
#pragma once

#include "runtime/calls/call.h"

/* X(system call, how it names its data, direction, position of the MSG_ flags from 1, or 0) */
#define TRANSFER_CALLS(X) \
    X(read, BUFFER, POLLIN, 0) \
    X(pread64, BUFFER, POLLIN, 0) \
    X(recvfrom, BUFFER, POLLIN, 4) \
    X(readv, VECTOR, POLLIN, 0) \
    X(preadv, VECTOR, POLLIN, 0) \
    X(preadv2, VECTOR, POLLIN, 0) \
    X(recvmsg, MESSAGE, POLLIN, 3) \
    X(recvmmsg, MESSAGES, POLLIN, 4) \
    X(getrandom, RANDOM, POLLIN, 0) \
    X(accept, NOTHING, POLLIN, 0) \
    X(accept4, NOTHING, POLLIN, 0) \
    X(write, BUFFER, POLLOUT, 0) \
    X(sendto, BUFFER, POLLOUT, 4) \
    X(writev, VECTOR, POLLOUT, 0) \
    X(pwritev2, VECTOR, POLLOUT, 0) \
    X(sendmsg, MESSAGE, POLLOUT, 3) \
    X(sendmmsg, MESSAGES, POLLOUT, 4) \
    X(connect, NOTHING, POLLOUT, 0) \
    X(sendfile, SENT_FILE, POLLOUT, 0) \
    X(splice, SPLICED, POLLOUT, 0) \
    X(copy_file_range, SPLICED, POLLOUT, 0)

/* Whether a result above zero is less than a call that blocks would have waited for. */
bool transfer_fell_short(const struct call *call, long result);

/* Takes what the call returned, and returns what it would have without the stop. */
long transfer_resume(const struct call *call, long result);
