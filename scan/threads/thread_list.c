#include "scan/threads/thread_list.h"

#include "base/emulator.h"
#include "base/os.h"
#include "base/print.h"
#include "scan/threads/glibc_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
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

static bool add_entries(tid_list *tids, const char *entries, size_t bytes)
{
    for (size_t at = 0; at < bytes;) {
        const struct dirent64 *entry = (const void *)(entries + at);
        uintptr_t tid = 0;
        for (const char *digit = entry->d_name; *digit >= '0' && *digit <= '9'; digit++)
            tid = 10 * tid + (uintptr_t)(*digit - '0');
        if (tid && !array_push(tids, tid))
            return false;
        at += entry->d_reclen;
    }
    return true;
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
    long fd = os_open("/proc/self/task"), bytes;
    if (fd < 0)
        return false;
    size_t before = count_threads(fd);
    _Alignas(struct dirent64) char entries[8 * KIB];
    while ((bytes = os_call(SYS_getdents64, fd, entries, sizeof entries)) > 0 &&
           add_entries(tids, entries, (size_t)bytes))
        continue;
    /* A listed thread that exits makes the listing skip another, and lowers the later count. */
    bool complete = bytes == 0 && max_size(before, count_threads(fd)) <= tids->count;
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
    return glibc_threads_each(add_glibc_thread, &list) && list.fits;
}

static const char *field(const char *status, const char *label)
{
    const char *at = strstr(status, label);
    return at ? at + strlen(label) : "";
}

static bool mask_has(const char *hex, int signal)
{
    size_t digits = strspn(hex, "0123456789abcdef"), from_end = (size_t)(signal - 1) / 4;
    if (digits <= from_end)
        return false;
    char digit = hex[digits - 1 - from_end];
    return (digit <= '9' ? digit - '0' : digit - 'a' + 10) >> (signal - 1) % 4 & 1;
}

enum thread_state thread_state_parse(const char *status, int signal)
{
    char state = *field(status, "\nState:\t");
    bool blocks = mask_has(field(status, "\nSigBlk:\t"), signal);
    bool is_io_worker = strncmp(status, "Name:\tiou-", strlen("Name:\tiou-")) == 0 && blocks;
    if (state == 'Z' || state == 'X' || is_io_worker)
        return THREAD_GONE;
    return !blocks ? THREAD_BUSY : state == 'S' ? THREAD_DEAF : THREAD_MASKED;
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
