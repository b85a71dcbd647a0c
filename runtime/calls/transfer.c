#include "runtime/calls/transfer.h"

#include "base/os.h"
#include "runtime/calls/descriptor.h"
#include "runtime/calls/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

struct transfer {
    const struct call *call;
    const long *arguments;
    enum form form;
    short direction;
    bool copies; /* from one descriptor to another */
    int flags;
    long fd;
    enum descriptor_kind kind;
    /* Bytes, or messages. Until `owed` are done, the call would not have returned by itself. */
    size_t done, owed;
    uint64_t timeout_ns, deadline_ns;
    bool progress_renews_timeout;
    /* We wait in ppoll, which can be given the time that is left and consumes no error. */
    bool polls;
};

/* One further system call, and the memory that it points to. */
struct step {
    struct system_call made;
    struct iovec piece;
    struct msghdr message;
};

static struct transfer transfer_of(const struct call *call)
{
    struct transfer transfer = {.call = call,
                                .arguments = call->made.arguments,
                                .form = call->shape.form,
                                .copies =
                                    call->shape.form == SPLICED || call->shape.form == SENT_FILE,
                                .direction = call->shape.direction,
                                .flags = (int)shape_argument(&call->made, call->shape.flags)};
    if (call->made.number == SYS_preadv2 || call->made.number == SYS_pwritev2)
        transfer.flags = transfer.arguments[5] & RWF_NOWAIT ? MSG_DONTWAIT : 0;
    return transfer;
}

static void find_descriptor(struct transfer *transfer)
{
    transfer->fd = transfer->arguments[transfer->form == SPLICED ? 2 : 0];
    transfer->kind = transfer->form == RANDOM ? DESCRIPTOR_ENDLESS : descriptor_kind(transfer->fd);
    if (transfer->copies && transfer->kind == DESCRIPTOR_PIPE) {
        transfer->fd = transfer->arguments[transfer->form == SPLICED ? 0 : 1];
        transfer->kind = descriptor_kind(transfer->fd);
        transfer->direction = POLLIN;
    }
}

/* The first stretch of the call's memory that lies beyond `skipped` bytes, and the total. */
static size_t find_piece(const struct transfer *transfer, size_t skipped, struct iovec *piece)
{
    const long *arguments = transfer->arguments + (transfer->form != RANDOM);
    const struct iovec only = {(void *)arguments[0], (size_t)arguments[1]}, *vector = &only;
    size_t count = 1, total = 0;
    if (transfer->form == VECTOR) {
        vector = only.iov_base;
        count = (unsigned)arguments[1];
    } else if (transfer->form == MESSAGE) {
        vector = ((const struct msghdr *)only.iov_base)->msg_iov;
        count = ((const struct msghdr *)only.iov_base)->msg_iovlen;
    }
    *piece = (struct iovec){0};
    for (size_t i = 0; i < count; total += vector[i++].iov_len)
        if (skipped - total < vector[i].iov_len)
            *piece = (struct iovec){(char *)vector[i].iov_base + (skipped - total),
                                    vector[i].iov_len - (skipped - total)};
    return total;
}

static size_t requested(const struct transfer *transfer)
{
    const size_t most_bytes = align_down(INT_MAX, os_page_bytes());
    struct iovec unused;
    switch (transfer->form) {
    case NOTHING:
        return 0;
    case MESSAGES:
        return min_size((unsigned)transfer->arguments[2],
                        transfer->direction == POLLOUT ? IOV_MAX : UINT_MAX);
    case SENT_FILE:
        return min_size((size_t)transfer->arguments[3], most_bytes);
    case SPLICED:
        return min_size((size_t)transfer->arguments[4], most_bytes);
    default:
        return min_size(find_piece(transfer, 0, &unused), most_bytes);
    }
}

/* How much the kernel insists on before it returns, where only a signal makes it settle for less.
 */
static size_t insisted_on(const struct transfer *transfer)
{
    const size_t all = SIZE_MAX;
    if (transfer->kind == DESCRIPTOR_ENDLESS)
        return transfer->copies && transfer->direction == POLLIN ? 0 : all;
    if (transfer->kind == DESCRIPTOR_FILE)
        return transfer->copies && transfer->direction == POLLOUT ? all : 0;
    if (transfer->kind == DESCRIPTOR_OTHER || transfer->flags & MSG_DONTWAIT ||
        !descriptor_blocks(transfer->fd))
        return 0;
    if (transfer->direction == POLLOUT)
        return all;
    if (transfer->form == MESSAGES)
        return transfer->flags & MSG_WAITFORONE ? 0 : all;
    if (transfer->copies || transfer->kind == DESCRIPTOR_PIPE)
        return 0;
    if (transfer->kind == DESCRIPTOR_TERMINAL)
        return descriptor_terminal_minimum(transfer->fd);
    if (transfer->flags & (MSG_OOB | MSG_ERRQUEUE) ||
        descriptor_socket_option(transfer->fd, SO_TYPE) != SOCK_STREAM)
        return 0;
    return transfer->flags & MSG_WAITALL
               ? all
               : (size_t)descriptor_socket_option(transfer->fd, SO_RCVLOWAT);
}

static void find_timeout(struct transfer *transfer)
{
    long fd = transfer->fd;
    bool sends = transfer->direction == POLLOUT;
    bool is_local = false;
    if (transfer->kind == DESCRIPTOR_SOCKET) {
        transfer->timeout_ns = descriptor_socket_timeout_ns(fd, sends ? SO_SNDTIMEO : SO_RCVTIMEO);
        is_local = descriptor_socket_option(fd, SO_DOMAIN) == AF_UNIX;
    } else if (transfer->kind == DESCRIPTOR_TERMINAL && !sends) {
        transfer->timeout_ns = descriptor_terminal_timeout_ns(fd);
    }
    /* The kernel's timer starts anew for each message, and for each part of these. */
    transfer->progress_renews_timeout =
        transfer->form == MESSAGES || transfer->copies || (is_local && sends);
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    transfer->deadline_ns = transfer->call->began_ns + call_ns_of(tick) + transfer->timeout_ns;

    bool above_low_mark = !sends && transfer->owed > 1 && !(transfer->flags & MSG_WAITALL) &&
                          transfer->form != MESSAGES;
    transfer->polls =
        transfer->timeout_ns || (transfer->kind == DESCRIPTOR_SOCKET && !above_low_mark);
}

static bool has_expired(const struct transfer *transfer)
{
    return transfer->timeout_ns && os_now_ns() >= transfer->deadline_ns;
}

/* What ppoll reports, or 0 at the deadline, or -EINTR for a signal of the program. A nap is for
 * a socket that reports room and then has none, as one with many peers does. */
static long await_ready(struct transfer *transfer, bool naps)
{
    for (;;) {
        struct pollfd entry = {naps ? -1 : (int)transfer->fd, transfer->direction, 0};
        uint64_t left_ns = transfer->deadline_ns - min_size(transfer->deadline_ns, os_now_ns());
        struct timespec left = call_timespec_of(naps ? MS_NS : left_ns);
        struct system_call poll =
            SYSTEM_CALL(SYS_ppoll, &entry, 1, naps || transfer->timeout_ns ? &left : NULL);
        if (!os_permits(poll.number, poll.arguments)) {
            transfer->polls = false;
            return has_expired(transfer) ? 0 : transfer->direction;
        }
        long result = call_retry(transfer->call, &poll);
        if (result == -EINTR && !watch_is_open())
            return result;
        if (result != -EINTR && !naps)
            return result < 0 ? transfer->direction : entry.revents;
        naps = false;
    }
}

static void skip_done(const struct transfer *transfer, struct step *step)
{
    long *arguments = step->made.arguments;
    long done = (long)transfer->done, left = (long)(transfer->owed - transfer->done);
    if (transfer->form == MESSAGES) {
        arguments[1] += done * (long)sizeof(struct mmsghdr);
        arguments[2] = left;
    } else if (transfer->form == SENT_FILE) {
        arguments[3] = left;
    } else if (transfer->form == SPLICED) {
        /* An empty pipe would have ended the call. */
        arguments[4] = left;
        arguments[5] |= step->made.number == SYS_splice ? SPLICE_F_NONBLOCK : 0;
    } else {
        find_piece(transfer, transfer->done, &step->piece);
        step->piece.iov_len = min_size(step->piece.iov_len, (size_t)left);
    }

    if (transfer->form == BUFFER || transfer->form == RANDOM) {
        arguments[transfer->form == BUFFER] = (long)step->piece.iov_base;
        arguments[(transfer->form == BUFFER) + 1] = (long)step->piece.iov_len;
        arguments[4] = arguments[5] = 0; /* the peer's address has been dealt with */
    } else if (transfer->form == VECTOR) {
        arguments[1] = (long)&step->piece;
        arguments[2] = 1;
    } else if (transfer->form == MESSAGE) {
        step->message = (struct msghdr){.msg_iov = &step->piece, .msg_iovlen = 1};
        if (transfer->direction == POLLIN && transfer->flags & MSG_WAITALL) {
            step->message.msg_control = ((struct msghdr *)arguments[1])->msg_control;
            step->message.msg_controllen = transfer->call->saved.control_bytes;
        }
        arguments[1] = (long)&step->message;
    }
    if (transfer->call->shape.flags && transfer->direction == POLLOUT) {
        arguments[transfer->call->shape.flags - 1] &= ~MSG_FASTOPEN;
        arguments[transfer->call->shape.flags - 1] |= MSG_NOSIGNAL;
    }
}

/* A step that blocked would get the socket's whole timeout again. Says whether it cannot block. */
static bool forbid_blocking(const struct transfer *transfer, struct step *step)
{
    long *arguments = step->made.arguments;
    if (!transfer->polls || transfer->kind != DESCRIPTOR_SOCKET || transfer->flags & MSG_OOB)
        return false;
    if (transfer->call->shape.flags) {
        arguments[transfer->call->shape.flags - 1] |= MSG_DONTWAIT;
        return true;
    }
    if (transfer->direction != POLLOUT || (transfer->form != BUFFER && transfer->form != VECTOR))
        return false;
    struct system_call send = SYSTEM_CALL(SYS_sendmsg, transfer->fd, &step->message,
                                          MSG_DONTWAIT | (transfer->done ? MSG_NOSIGNAL : 0));
    if (!os_permits(send.number, send.arguments))
        return false;
    if (transfer->form == BUFFER) {
        step->piece = (struct iovec){(void *)arguments[1], (size_t)arguments[2]};
        step->message = (struct msghdr){.msg_iov = &step->piece, .msg_iovlen = 1};
    } else {
        step->message =
            (struct msghdr){.msg_iov = (void *)arguments[1], .msg_iovlen = (unsigned)arguments[2]};
    }
    step->made = send;
    return true;
}

/* Descriptors end a receive, even under MSG_WAITALL. */
static bool brought_descriptors(struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part))
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS)
            return true;
    return false;
}

/* sendmmsg counts a message of which a stream has taken only a part. */
static bool finish_last_message(const struct transfer *transfer)
{
    struct mmsghdr *last = (struct mmsghdr *)transfer->arguments[1] + transfer->done - 1;
    struct call rest = *transfer->call;
    rest.made = SYSTEM_CALL(SYS_sendmsg, transfer->fd, &last->msg_hdr, transfer->flags);
    rest.shape = shape_of(&rest.made);
    if (os_permits(rest.made.number, rest.made.arguments))
        last->msg_len = (unsigned)transfer_resume(&rest, last->msg_len);
    struct transfer sent = transfer_of(&rest);
    return last->msg_len == requested(&sent);
}

/* Takes in a result above zero, and says whether the call goes on. */
static bool note_progress(struct transfer *transfer, long result)
{
    transfer->done = (transfer->flags & MSG_PEEK ? 0 : transfer->done) + (size_t)result;
    if (!transfer->owed)
        return false;
    if (transfer->form == MESSAGES && transfer->direction == POLLOUT) {
        if (!finish_last_message(transfer))
            return false;
    } else if (transfer->form == MESSAGES) {
        const struct timespec *left = (const struct timespec *)transfer->arguments[4];
        if (left && !call_ns_of(*left))
            return false;
    } else if (transfer->form == MESSAGE && transfer->direction == POLLIN) {
        if (brought_descriptors((struct msghdr *)transfer->arguments[1]))
            return false;
    }
    if (transfer->progress_renews_timeout)
        transfer->deadline_ns = os_now_ns() + transfer->timeout_ns;
    return transfer->done < transfer->owed;
}

static long take_step(struct transfer *transfer, bool *was_futile)
{
    struct step step = {.made = transfer->call->made};
    bool peeks = transfer->flags & MSG_PEEK;
    if (transfer->done && !peeks)
        skip_done(transfer, &step);
    bool cannot_block = (!peeks || transfer->timeout_ns) && forbid_blocking(transfer, &step);
    long result = call_retry(transfer->call, &step.made);
    if (result > 0 && step.message.msg_control) {
        struct msghdr *message = (struct msghdr *)transfer->arguments[1];
        message->msg_controllen = step.message.msg_controllen;
        message->msg_flags |= step.message.msg_flags;
    }
    *was_futile = cannot_block && (result == -EAGAIN || (peeks && result > 0));
    /* Peeking starts over each time, so a look that nothing interrupted is the answer. */
    if (peeks && !cannot_block && result > 0 && !watch_take_cut())
        transfer->owed = 0;
    return result;
}

static long result_at_deadline(const struct transfer *transfer)
{
    if (transfer->kind == DESCRIPTOR_TERMINAL)
        return 0;
    bool connects = transfer->call->made.number == SYS_connect;
    return connects && descriptor_socket_option(transfer->fd, SO_DOMAIN) != AF_UNIX ? -EINPROGRESS
                                                                                    : -EAGAIN;
}

/* With part of the work done, the kernel leaves a broken connection for the next call to report. */
static bool is_broken(const struct transfer *transfer, long events)
{
    return transfer->done && events & POLLHUP &&
           (transfer->direction == POLLOUT || events & POLLERR);
}

static long run_steps(struct transfer *transfer)
{
    for (bool was_futile = false, stalled = false;;) {
        if (stalled && has_expired(transfer))
            return result_at_deadline(transfer);
        long events = transfer->polls ? await_ready(transfer, was_futile) : transfer->direction;
        if (events == -EINTR && transfer->kind == DESCRIPTOR_TERMINAL &&
            watch_reopen_if_restarting()) {
            transfer->deadline_ns = os_now_ns() + transfer->timeout_ns;
            continue;
        }
        if (events <= 0 || is_broken(transfer, events))
            return events ? -EINTR : result_at_deadline(transfer);

        long result = take_step(transfer, &was_futile);
        if (transfer->form == NOTHING && result != -EINTR)
            return result == -EALREADY ? -EINPROGRESS : result;
        if (result > 0 && !note_progress(transfer, result))
            return result;
        stalled = was_futile || (result == -EINTR && watch_take_cut());
        if (result <= 0 && !stalled)
            return result;
    }
}

bool transfer_fell_short(const struct call *call, long result)
{
    struct transfer transfer = transfer_of(call);
    /* The calls that copy between descriptors also return less at the end of their input. */
    return !transfer.copies && (transfer.direction == POLLOUT || transfer.flags & MSG_WAITALL) &&
           !(transfer.flags & MSG_DONTWAIT) && (size_t)result < requested(&transfer) &&
           descriptor_blocks(transfer.arguments[0]);
}

long transfer_resume(const struct call *call, long result)
{
    struct transfer transfer = transfer_of(call);
    bool is_short = result > 0 && (size_t)result < requested(&transfer);
    if (result != -EINTR && !is_short && (result <= 0 || call->made.number != SYS_sendmmsg))
        return result;

    find_descriptor(&transfer);
    transfer.owed = min_size(requested(&transfer), insisted_on(&transfer));
    find_timeout(&transfer);
    if (result > 0 && !note_progress(&transfer, result))
        return result;
    /* recvmmsg saves its interruption as the socket's next error. */
    if (result > 0 && call->made.number == SYS_recvmmsg)
        descriptor_socket_option(transfer.fd, SO_ERROR);
    result = run_steps(&transfer);
    return transfer.done ? (long)transfer.done : result;
}
