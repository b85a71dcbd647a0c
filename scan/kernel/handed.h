/* What our wrappers saw the program hand to the kernel, for when the kernel will not say. Nothing
 * here takes a lock, so it is safe in signal handlers and wherever a stop finds a thread. */
#pragma once

#include "base/bits.h"

/* An entry is a value under a kind and two small numbers. */
enum handed_kind {
    HANDED_EPOLL = 1,       /* the epoll descriptor, the watched descriptor */
    HANDED_TIMER,           /* the two halves of the timer's name */
    HANDED_QUEUE,           /* 0, the message queue: the value for its notification */
    HANDED_QUEUE_THREAD,    /* 0, the message queue: glibc has left a block of its own with it */
    HANDED_PROCESS_SIGNAL,  /* the signal, a serial number */
    HANDED_THREAD_SIGNAL,   /* the same, for a signal that was sent to one thread */
    HANDED_AIO_CONTEXT,     /* 0, the context's page */
    HANDED_AIO_VALUE,       /* a group of requests, a serial number */
    HANDED_SYSTEM_V_QUEUE,  /* 0, the queue: the program has sent to it */
    HANDED_ALTERNATE_STACK, /* the halves of its address: the thread that uses it */
    HANDED_WRITTEN_WORD,    /* 0, a descriptor: the last single word, in case it is an eventfd */
};

/* Replaces the entry and returns the old value. A value too small to be an address erases it. */
uint64_t handed_swap(enum handed_kind kind, uint32_t major, uint32_t minor, uint64_t value);
uint64_t handed_get(enum handed_kind kind, uint32_t major, uint32_t minor);

/* In a stop. The visitor returns whether to keep the entry. False if any of this kind was ever
 * lost for lack of memory. */
typedef bool handed_fn(void *argument, uint32_t major, uint64_t value);
bool handed_each(enum handed_kind kind, handed_fn *visit, void *argument);

/* glibc will queue this signal by itself, with a value that may be a pointer. The set has bit N-1
 * for signal N. */
void handed_add_unseen_signal(int signal);
uint64_t handed_unseen_signals(void);

/* What the program has done at least once. */
enum handed_fact {
    HANDED_USERFAULTFD,       /* made one, so a load may wait for one of its threads */
    HANDED_SPLIT_DESCRIPTORS, /* gave a thread a descriptor table that the others may not share */
    HANDED_SHARED_FILE,       /* mapped a file on disk as shared, and could write to it */
    HANDED_NEW_IDENTITY,      /* changed its user or group, which makes it undumpable */
    HANDED_UNDUMPABLE,        /* asked to be that */
};

void handed_add(enum handed_fact fact);
bool handed_has(enum handed_fact fact);
