#include "inspect/record_file.h"

#include "base/os.h"
#include "base/own.h"
#include "base/print.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum { NAME_BYTES = 96 };

/* Shared by the processes that may sit in one file. */
struct seating {
    _Atomic bool taken[RECORD_MOST_SEATS];
    _Atomic uint64_t unseated;
};

static char path[PATH_MAX + NAME_BYTES];
static size_t directory_length;

/* The nearest file with seats to spare, which may be this process's own. */
static struct {
    char *mapping;
    struct seating *seating;
} family;

static struct {
    char *mapping; /* NULL until it is open */
    size_t index;
    struct record_seat seat;
} own;

/* A pipe holds at least PIPE_BUF, so neither call waits. */
static bool store(char *to, const void *from, size_t count)
{
    int ends[2];
    if (os_call(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    size_t done = 0;
    for (long step; done < count; done += (size_t)step) {
        step = (long)min_size(count - done, PIPE_BUF);
        if (os_call(SYS_write, ends[1], (const char *)from + done, step) != step ||
            os_call(SYS_read, ends[0], to + done, step) != step)
            break;
    }
    os_close(ends[0]);
    os_close(ends[1]);
    return done == count;
}

long record_file_set_directory(const char *given, size_t length)
{
    long start = given[0] == '/' ? 0 : os_call(SYS_getcwd, path, PATH_MAX);
    if (start < 0 || (size_t)start + length >= PATH_MAX - NAME_BYTES)
        return start < 0 ? start : -ENAMETOOLONG;
    if (start)
        path[start - 1] = '/';
    memcpy(path + start, given, length);
    directory_length = (size_t)start + length;
    long result = os_call(SYS_mkdirat, AT_FDCWD, path, 0700);
    /* A program that root starts may go on to run another as another user. */
    if (result == 0 && getauxval(AT_EUID) == 0)
        os_call(SYS_fchmodat, AT_FDCWD, path, 01733);
    return result == -EEXIST ? 0 : result;
}

/* Past RLIMIT_FSIZE, the kernel would send a signal that kills. */
static long resize(long fd, size_t seat_count)
{
    struct rlimit limit = {0};
    os_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    size_t bytes = record_file_bytes(seat_count);
    return limit.rlim_cur < bytes ? -EFBIG : os_call(SYS_ftruncate, fd, bytes);
}

static long start_file(long fd)
{
    struct record_header header = {.version = RECORD_VERSION, .seat_count = 1};
    memcpy(header.magic, RECORD_MAGIC, sizeof header.magic);
    size_t bytes = record_file_bytes(RECORD_MOST_SEATS);
    long result = resize(fd, 1);
    if (result < 0 || (result = os_call(SYS_write, fd, &header, sizeof header)) < 0)
        return result;
    char *mapping = own_map_sparse(bytes, false);
    if (!mapping)
        return -ENOMEM;
    result = os_call(SYS_mmap, mapping, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd);
    if (result < 0) {
        own_unmap(mapping);
        return result;
    }
    /* A fault would otherwise read ahead through the whole file. */
    os_call(SYS_madvise, mapping, bytes, MADV_RANDOM);
    own.mapping = mapping;
    return 0;
}

/* The time is in the name since a pid comes again, in a container at every start. */
static long create_file(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    print_format(path + directory_length, NAME_BYTES, "/%.*s-%d-%lx" RECORD_SUFFIX, 32,
                 print_program_name(), os_pid(),
                 (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec);
    long fd = os_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fd;
    long result = start_file(fd);
    os_close((int)fd);
    if (result < 0)
        os_call(SYS_unlinkat, AT_FDCWD, path, 0);
    return result;
}

static bool take_seat(void)
{
    for (size_t i = 1; i < RECORD_MOST_SEATS; i++) {
        if (!atomic_exchange(&family.seating->taken[i], true)) {
            own.mapping = family.mapping;
            own.index = i;
            return true;
        }
    }
    uint64_t unseated = ++family.seating->unseated;
    store(family.mapping + offsetof(struct record_header, unseated), &unseated, sizeof unseated);
    return false;
}

long record_file_open(void)
{
    long result = create_file();
    return result < 0 && family.mapping && take_seat() ? 0 : result;
}

bool record_file_is_open(void)
{
    return own.mapping;
}

void record_file_add_seats(void)
{
    if (!own.mapping || family.mapping)
        return;
    long fd = os_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    uint32_t count = RECORD_MOST_SEATS;
    if (resize(fd, count) == 0 &&
        store(own.mapping + offsetof(struct record_header, seat_count), &count, sizeof count) &&
        (family.seating = own_map_shared(sizeof *family.seating)))
        family.mapping = own.mapping;
    os_close((int)fd);
}

static bool store_seat(struct record_seat seat)
{
    seat.check = record_seat_check(seat);
    char *place = own.mapping + offsetof(struct record_header, seats) + own.index * sizeof seat;
    if (!store(place, &seat, sizeof seat))
        return false;
    own.seat = seat;
    return true;
}

void record_file_write(struct range snapshot)
{
    struct record_seat next = {own.seat.sequence + 1, .bytes = (uint32_t)range_bytes(snapshot)};
    if (store(own.mapping + record_copy_offset(own.index, next.sequence),
              (const void *)snapshot.start, next.bytes))
        store_seat(next);
}

void record_file_mark(enum record_ending ending)
{
    if (own.seat.bytes)
        store_seat((struct record_seat){own.seat.sequence, own.seat.bytes, .ending = ending});
}

void record_file_withdraw(void)
{
    if (own.index > 0 && store_seat((struct record_seat){0}))
        family.seating->taken[own.index] = false;
    else if (own.mapping == family.mapping || os_call(SYS_unlinkat, AT_FDCWD, path, 0) != 0)
        record_file_mark(RECORD_EXITED);
    own.mapping = NULL;
}

void record_file_after_fork_in_child(void)
{
    if (own.mapping != family.mapping)
        own_unmap(own.mapping);
    memset(&own, 0, sizeof own);
}
