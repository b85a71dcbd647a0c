/* Which of the program's descriptors may hold something. All of this runs in a stop, on a thread
 * that has the program's descriptor table. */
#pragma once

#include "base/array.h"
#include "base/world.h"

typedef ARRAY_OF(int) descriptor_list;

struct descriptors {
    descriptor_list open; /* all of them; the other lists leave out some that are idle */
    descriptor_list unix_sockets, inet_sockets, pipes, message_queues;
    descriptor_list anonymous; /* those with no file behind them: epoll, eventfd, io_uring */
};

/* Replaces the lists. `table_size` bounds the descriptors' numbers, or is 0 if unknown. */
reason descriptors_survey(struct descriptors *descriptors, size_t table_size);

/* Whether the program can read from the descriptor. True if that cannot be told. */
bool descriptors_can_read(int fd);

/* Whether the program holds a way to write to the same pipe or queue. True if that cannot be told.
 * It looks at every descriptor, so it is for rare paths. */
bool descriptors_have_writer(const struct descriptors *descriptors, int fd);

/* What poll(2) says of the descriptor now, or a negated errno. */
long descriptors_poll(int fd);

/* An integer socket option of level SOL_SOCKET. Returns 0 or a negated errno. */
long descriptors_socket_option(int fd, int option, int *value);

/* The count that an ioctl such as FIONREAD gives, or a negated errno. */
long descriptors_count(int fd, unsigned long request);
