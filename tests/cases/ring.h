/* An io_uring with one submission entry, which each request overwrites. */
#pragma once

#include "case.h"
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/eventfd.h>

static struct {
    int fd;
    struct io_uring_params params;
    char *sq, *cq;
    struct io_uring_sqe *entry;
} ring = {.params = {.flags = IORING_SETUP_CQSIZE, .cq_entries = BLOCKS}};

static inline void *map_ring(size_t size, off_t part)
{
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, part);
    REQUIRE(region && region != MAP_FAILED);
    return region;
}

static inline void open_ring(void)
{
    if ((ring.fd = (int)syscall(SYS_io_uring_setup, 1, &ring.params)) < 0)
        skip("io_uring");
    ring.sq = map_ring(ring.params.sq_off.array + sizeof(unsigned), IORING_OFF_SQ_RING);
    ring.cq = map_ring(ring.params.cq_off.cqes + BLOCKS * sizeof(struct io_uring_cqe),
                       IORING_OFF_CQ_RING);
    ring.entry = map_ring(sizeof *ring.entry, IORING_OFF_SQES);
}

NOINLINE static void submit(struct io_uring_sqe request)
{
    REQUIRE(ring.entry && ring.sq);
    *ring.entry = request;
    __atomic_fetch_add((unsigned *)(ring.sq + ring.params.sq_off.tail), 1, __ATOMIC_RELEASE);
    REQUIRE(syscall(SYS_io_uring_enter, ring.fd, 1, 0, 0, NULL, 0L) == 1);
}

/* Waits for the next completion, and returns its user_data. */
NOINLINE static void *complete(void)
{
    unsigned *head = (unsigned *)(ring.cq + ring.params.cq_off.head);
    REQUIRE(syscall(SYS_io_uring_enter, ring.fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0L) == 0);
    const struct io_uring_cqe *completions = (void *)(ring.cq + ring.params.cq_off.cqes);
    void *data = (void *)completions[*head % BLOCKS].user_data;
    __atomic_fetch_add(head, 1, __ATOMIC_RELEASE);
    return data;
}

static inline void complete_blocks(int count)
{
    for (int i = 0; i < count; i++) {
        void *block = complete();
        check_and_free(block, block_id(block));
    }
}
