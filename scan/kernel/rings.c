#include "scan/kernel/rings.h"

#include "base/os.h"
#include "base/proc_text.h"

#include <linux/io_uring.h>

/* Long enough for a disk. A ring that stays busy is seldom waited for again. */
#define PATIENCE_NS (10 * MS_NS)
#define NAP_NS (200 * US_NS)
enum { STOPS_BETWEEN_FUTILE_WAITS = 16 };

static const char busy[] = "an io_uring may have requests in flight";

static bool is_trusted, is_busy, was_used, has_buffers, counts_mislead;
static unsigned stops_until_wait;
static ARRAY_OF(uint64_t) examined; /* inodes */
static proc_text text;

void rings_trust(void)
{
    is_trusted = true;
}

void rings_set_busy(struct kernel_copies *copies, reason why)
{
    is_busy = true;
    kernel_copies_fail(copies, is_trusted ? NULL : why);
}

void rings_begin(void)
{
    examined.count = 0;
    is_busy = was_used = has_buffers = false;
    stops_until_wait -= stops_until_wait > 0;
}

enum ring_state { RING_IDLE, RING_WORKING, RING_WAITING };

/* Linux 5.16 has the counts. It shows none while it cannot have the ring's lock. */
static enum ring_state read_state(const char *path)
{
    uint64_t queued, taken, posted;
    const char *polls;
    if (proc_text_read(&text, path) < 0 || !proc_text_field(text.items, "SqTail:", 10, &queued) ||
        !proc_text_field(text.items, "SqHead:", 10, &taken) ||
        !proc_text_field(text.items, "CqTail:", 10, &posted) ||
        !(polls = proc_text_line(text.items, "PollList:")))
        return RING_WORKING;
    was_used |= taken || posted;
    /* With a thread that polls for requests, the head is moved only after they have been started.
     */
    counts_mislead |= queued == taken && (int32_t)(posted - taken) > 0;
    if (proc_text_starts(polls, "\n "))
        return RING_WAITING;
    return queued == taken && taken == posted ? RING_IDLE : RING_WORKING;
}

/* The heading is followed by lines of "index: 0xaddress/length". */
static void copy_buffers(struct kernel_copies *copies)
{
    uint64_t count = 0, address;
    const char *at = proc_text_line(text.items, "UserBufs:");
    has_buffers |= at && proc_text_number(at, 10, &count) && count;
    for (; count && (at = strstr(at, ": 0x")); count--)
        if (proc_text_number(at += strlen(": 0x"), 16, &address))
            kernel_copies_add_word(copies, address, "io_uring buffer");
}

void rings_examine(const char *path, struct kernel_copies *copies)
{
    uint64_t deadline_ns = os_now_ns() + PATIENCE_NS, inode;
    enum ring_state state;
    while ((state = read_state(path)) == RING_WORKING && !is_trusted && !stops_until_wait &&
           !counts_mislead) {
        os_sleep(NAP_NS);
        if (os_now_ns() > deadline_ns)
            stops_until_wait = STOPS_BETWEEN_FUTILE_WAITS;
    }
    if (state != RING_IDLE || !proc_text_field(text.items, "ino:", 10, &inode) ||
        !array_push(&examined, inode))
        rings_set_busy(copies, busy);
    if (text.count)
        copy_buffers(copies);
}

static bool completes_once(const struct io_uring_sqe *request)
{
    enum {
        POLL_MANY = 1 << 0,
        TIMEOUT_MANY = 1 << 6,
        SKIP_SUCCESS = 1 << 6,
        MESSAGE_RING = 40,
        FIRST_UNKNOWN = 46
    };
    if (request->flags & SKIP_SUCCESS)
        return false;
    switch (request->opcode) {
    case IORING_OP_POLL_ADD:
    case IORING_OP_POLL_REMOVE:
        return !(request->len & POLL_MANY);
    case IORING_OP_TIMEOUT:
        return !(request->timeout_flags & TIMEOUT_MANY);
    case IORING_OP_ACCEPT:
    case IORING_OP_SEND:
    case IORING_OP_RECV:
    case IORING_OP_RECVMSG:
        return !request->ioprio;
    default:
        return request->opcode != MESSAGE_RING && request->opcode < FIRST_UNKNOWN;
    }
}

static bool was_examined(uint64_t inode)
{
    for (size_t i = 0; i < examined.count; i++)
        if (examined.items[i] == inode)
            return true;
    return false;
}

/* These pages are the kernel's own, so they stay, but process_vm_readv() may refuse them. */
static void copy_mapping(const struct mapping *mapping, struct kernel_copies *copies)
{
    size_t bytes = 0;
    while (bytes < range_bytes(mapping->range) && os_is_readable(mapping->range.start + bytes))
        bytes += os_page_bytes();
    if (!bytes || !was_examined(mapping->inode))
        rings_set_busy(copies, busy);
    char *room = kernel_copies_reserve(copies, bytes);
    if (!room)
        return;
    const struct io_uring_sqe *requests = memcpy(room, (const void *)mapping->range.start, bytes);
    for (size_t i = 0; mapping->offset == IORING_OFF_SQES && i < bytes / sizeof *requests; i++)
        counts_mislead |= !completes_once(&requests[i]);
    kernel_copies_commit(copies, bytes, "io_uring");
}

void rings_copy(const struct mappings *mappings, struct kernel_copies *copies)
{
    for (size_t i = 0; i < mappings->list.count; i++)
        if (proc_text_starts(mappings->list.items[i].name, "anon_inode:[io_uring]"))
            copy_mapping(&mappings->list.items[i], copies);
    if (counts_mislead && was_used)
        rings_set_busy(copies, busy);
}

bool rings_are_busy(void)
{
    return is_busy;
}

bool rings_have_buffers(void)
{
    return has_buffers;
}
