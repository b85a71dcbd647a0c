#include "inspect/check_events.h"

#include "base/os.h"
#include "base/print.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

/* Paths are built on the stacks of the program's threads, which may be small. */
enum { DIRECTORY_BYTES = 896, PATH_BYTES = DIRECTORY_BYTES + 128 };

#define VERDICT_POLL_NS (2 * MS_NS)

static char directory[DIRECTORY_BYTES];
struct channel_settings check_events_settings;

static long open_file(const char *name, const char *suffix, int flags)
{
    char path[PATH_BYTES];
    char *end = stpcpy(path, directory);
    print_format(end, sizeof path - (size_t)(end - path), "/%s%s", name, suffix);
    return os_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

bool check_events_start(const char *path)
{
    size_t length = strlen(path);
    if (path[0] != '/' || length >= sizeof directory)
        return false;
    memcpy(directory, path, length + 1);
    long fd = open_file(CHANNEL_SETTINGS_FILE, "", O_RDONLY);
    if (fd >= 0) {
        /* The last two bytes stay zero, to end a string and the list. */
        os_call(SYS_read, fd, &check_events_settings, sizeof check_events_settings - 2);
        os_close((int)fd);
    }
    return true;
}

bool check_events_are_wanted(void)
{
    return directory[0];
}

/* A write past RLIMIT_FSIZE raises a signal that would kill the program. */
static void write_quietly(int fd, const void *bytes, size_t count)
{
    uint64_t mask = os_swap_signal_mask(UINT64_MAX), too_big = (uint64_t)1 << (SIGXFSZ - 1);
    if (os_call(SYS_write, fd, bytes, count) == -EFBIG)
        os_call(SYS_rt_sigtimedwait, &too_big, NULL, &(struct timespec){0}, sizeof too_big);
    os_swap_signal_mask(mask);
}

void check_events_send(enum channel_event_kind kind, int pid, const char *text, int value)
{
    long fd = directory[0] ? open_file(CHANNEL_EVENTS_FILE, "", O_WRONLY | O_APPEND) : -1;
    if (fd < 0)
        return;
    struct channel_event event = {.kind = kind, .pid = pid, .value = value};
    memcpy(event.text, text, strnlen(text, sizeof event.text - 1));
    write_quietly((int)fd, &event, sizeof event);
    os_close((int)fd);
}

/* The call that is about to get the path answers a bad one with EFAULT. */
void check_note_exec(const char *path)
{
    if (directory[0])
        check_events_send(CHANNEL_EVENT_EXECUTING, os_pid(),
                          os_is_readable((uintptr_t)path) ? path : "", (int)os_call(SYS_getppid));
}

void check_note_exec_failed(void)
{
    if (directory[0])
        check_events_send(CHANNEL_EVENT_EXEC_FAILED, os_pid(), "", 0);
}

long check_events_create_file(char name[CHECK_FILE_NAME_BYTES])
{
    print_format(name, CHECK_FILE_NAME_BYTES, "%d-%lx.snapshot", os_pid(), os_now_ns());
    return open_file(name, "", O_WRONLY | O_CREAT | O_EXCL);
}

static bool has_file(const char *name, const char *suffix)
{
    long fd = open_file(name, suffix, O_PATH);
    if (fd >= 0)
        os_close((int)fd);
    return fd >= 0;
}

static bool command_answers(void)
{
    long fd = open_file(CHANNEL_EVENTS_FILE, "", O_WRONLY | O_APPEND);
    if (fd < 0)
        return false;
    bool held = os_call(SYS_flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
    os_close((int)fd);
    return held;
}

bool check_events_ask(const char *name, bool otherwise)
{
    check_events_send(CHANNEL_EVENT_ASKED, os_pid(), name, 0);
    for (;;) {
        bool may_yet_come = command_answers();
        if (has_file(name, CHANNEL_LOST_SUFFIX))
            return true;
        if (has_file(name, CHANNEL_CLEAN_SUFFIX))
            return false;
        if (!may_yet_come)
            return otherwise;
        os_sleep(VERDICT_POLL_NS);
    }
}
