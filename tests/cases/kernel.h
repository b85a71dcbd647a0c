/* For cases whose only pointers are in the kernel. Each hiding place takes BLOCKS blocks. */
#pragma once

#include "case.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

NOINLINE static void send_block(int fd, int id)
{
    void *block = make_block(id);
    REQUIRE(write(fd, &block, sizeof block) == sizeof block);
}

NOINLINE static void send_blocks(int fd)
{
    for (int i = 0; i < BLOCKS; i++)
        send_block(fd, i);
}

NOINLINE static void receive_blocks(int fd)
{
    for (int i = 0; i < BLOCKS; i++) {
        void *block;
        REQUIRE(read(fd, &block, sizeof block) == sizeof block);
        check_and_free(block, i);
    }
}

/* Returns an epoll descriptor with an event ready for each block. */
NOINLINE static int hide_in_epoll(void)
{
    int epoll = epoll_create1(0), ready = eventfd(1, 0);
    for (int i = 0; i < BLOCKS; i++) {
        struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = make_block(i)};
        REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, dup(ready), &event) == 0);
    }
    return epoll;
}

NOINLINE static void recover_from_epoll(int epoll)
{
    for (int i = 0; i < BLOCKS; i++) {
        struct epoll_event event;
        REQUIRE(epoll_wait(epoll, &event, 1, 0) == 1);
        check_and_free(event.data.ptr, block_id(event.data.ptr));
    }
}

static inline sigset_t block_signal(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    return set;
}

NOINLINE static void receive_signal(int signal)
{
    sigset_t set = block_signal(signal);
    siginfo_t info;
    REQUIRE(sigwaitinfo(&set, &info) == signal);
    check_and_free(info.si_value.sival_ptr, block_id(info.si_value.sival_ptr));
}

NOINLINE static void receive_signals(int signal)
{
    for (int i = 0; i < BLOCKS; i++)
        receive_signal(signal);
}

/* Call before any thread is started, so that all of them block the signal. */
NOINLINE static void hide_in_timers(timer_t timers[BLOCKS])
{
    block_signal(SIGRTMIN);
    for (int i = 0; i < BLOCKS; i++) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                                 .sigev_signo = SIGRTMIN,
                                 .sigev_value.sival_ptr = make_block(i)};
        REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timers[i]) == 0);
    }
}

/* One at a time, since gVisor queues only 32 of a signal. */
NOINLINE static void recover_from_timers(timer_t timers[BLOCKS])
{
    for (int i = 0; i < BLOCKS; i++) {
        REQUIRE(timer_settime(timers[i], 0, &(struct itimerspec){.it_value = {0, 1}}, NULL) == 0);
        receive_signal(SIGRTMIN);
    }
}

/* One of each of the common places. */
struct hiding_places {
    int epoll, pipe[2], pair[2];
    timer_t timers[BLOCKS];
};

NOINLINE static void hide_everywhere(struct hiding_places *places)
{
    REQUIRE(pipe(places->pipe) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, places->pair) == 0);
    send_blocks(places->pipe[1]);
    /* In one piece, or gVisor would not let it be copied, and no cycle would complete there. */
    slot blocks[BLOCKS];
    make_blocks(blocks, BLOCKS);
    REQUIRE(write(places->pair[1], (void *)blocks, sizeof blocks) == sizeof blocks);
    explicit_bzero((void *)blocks, sizeof blocks);
    places->epoll = hide_in_epoll();
    hide_in_timers(places->timers);
}

NOINLINE static void recover_everywhere(struct hiding_places *places)
{
    receive_blocks(places->pipe[0]);
    receive_blocks(places->pair[0]);
    recover_from_epoll(places->epoll);
    recover_from_timers(places->timers);
}
