#include "scan/threads/thread_list.h"

#include "base/emulator.h"
#include "base/glibc.h"
#include "base/os.h"
#include "base/print.h"
#include "base/proc_text.h"
#include "scan/threads/glibc_threads.h"

#include <fcntl.h>
#include <sys/stat.h>

bool thread_list_has_proc(void)
{
    char expected[40], actual[40];
    size_t length = print_format(expected, sizeof expected, "%d/task/%d", os_pid(), os_tid());
    if (os_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self", actual, sizeof actual) !=
            (long)length ||
        memcmp(expected, actual, length) != 0)
        return false;
    /* The program may have left us no descriptor. */
    long fd = os_open("/proc/self/task");
    if (fd >= 0)
        os_close((int)fd);
    return fd >= 0;
}

static bool add_tid(void *list, int tid)
{
    return array_push((tid_list *)list, (uintptr_t)tid);
}

/* Unlike a listing, the link count is exact. */
static size_t count_threads(long directory)
{
    struct stat status = {0};
    long result = os_call(SYS_newfstatat, directory, "", &status, AT_EMPTY_PATH);
    return result == 0 ? status.st_nlink - 2 : SIZE_MAX;
}

static bool load_from_proc(tid_list *tids)
{
    long fd = os_open("/proc/self/task");
    if (fd < 0)
        return false;
    size_t before = count_threads(fd);
    /* A listed thread that exits makes the listing skip another, and lowers the later count. */
    bool complete = proc_text_each_entry(fd, add_tid, tids) &&
                    max_size(before, count_threads(fd)) <= tids->count;
    os_close((int)fd);
    return complete;
}

struct from_glibc {
    tid_list *tids;
    bool fits;
};

static void add_glibc_thread(void *argument, const struct glibc_thread *thread)
{
    struct from_glibc *list = argument;
    if (thread->tid)
        list->fits &= array_push(list->tids, (uintptr_t)thread->tid);
}

bool thread_list_load(tid_list *tids, bool from_proc)
{
    tids->count = 0;
    struct from_glibc list = {tids, true};
    if (from_proc && !emulator_is_present())
        return load_from_proc(tids);
    if (glibc_threads_each(add_glibc_thread, &list))
        return list.fits;
    /* Before glibc 2.34, a program without libpthread has no lists. */
    tids->count = 0;
    return glibc_is_single_threaded() && array_push(tids, (uintptr_t)os_pid());
}

enum thread_state thread_state_parse(const char *status, int signal)
{
    const char *line = proc_text_line(status, "State:\t"), *state = line ? line : "";
    uint64_t mask;
    bool blocks = proc_text_field(status, "SigBlk:", 16, &mask) && mask >> (signal - 1) & 1;
    bool is_io_worker = blocks && proc_text_starts(status, "Name:\tiou-");
    if (*state == 'Z' || *state == 'X' || is_io_worker)
        return THREAD_GONE;
    return !blocks ? THREAD_BUSY : *state == 'S' ? THREAD_DEAF : THREAD_MASKED;
}

enum thread_state thread_state_of(int tid, int signal, bool from_proc)
{
    if (!os_thread_exists(tid))
        return THREAD_GONE;
    char path[48], status[4 * KIB];
    print_format(path, sizeof path, "/proc/self/task/%d/status", tid);
    return from_proc && os_read_file(path, status, sizeof status) > 0
               ? thread_state_parse(status, signal)
               : THREAD_BUSY;
}
