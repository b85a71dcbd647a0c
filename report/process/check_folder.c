#include "report/process/check_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/process/launch.h"
#include "report/support/file.h"
#include "report/support/random.h"
#include "report/support/text.h"

enum { RESERVED_EVENTS = 64 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void check_folder_remove(struct check_folder *folder)
{
    close(folder->events);
    close(folder->fd);
    nftw(folder->outer_path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(folder->outer_path);
}

static _Noreturn void die_making(int error)
{
    message_die(STATUS_FAILED, "cannot make a folder in %s: %s; set TMPDIR to another place",
                launch_temporary_folder(), strerror(error));
}

void check_folder_make(struct check_folder *folder)
{
    *folder = (struct check_folder){
        memory_format("%s/tracegc-check-XXXXXX", launch_temporary_folder()), -1, -1, 0};
    if (!mkdtemp(folder->outer_path))
        die_making(errno);
    char *path = memory_format("%s/%08x%08x", folder->outer_path, random_word(), random_word());
    if (mkdir(path, 0700) != 0 ||
        (folder->fd = open(path, O_DIRECTORY | O_RDONLY | O_CLOEXEC)) < 0 ||
        (folder->events =
             openat(folder->fd, CHANNEL_EVENTS_FILE, O_CREAT | O_RDWR | O_CLOEXEC, 0600)) < 0 ||
        flock(folder->events, LOCK_EX) != 0 || fchmod(folder->events, 0622) != 0 ||
        fchmod(folder->fd, 0733) != 0 || chmod(folder->outer_path, 0711) != 0) {
        int error = errno;
        check_folder_remove(folder);
        die_making(error);
    }
    setenv(CHANNEL_CHECK_VARIABLE, path, 1);
    free(path);
}

const char *check_folder_reserve(const struct check_folder *folder)
{
    off_t bytes = RESERVED_EVENTS * sizeof(struct channel_event);
    if (fallocate(folder->events, FALLOC_FL_KEEP_SIZE, folder->events_read, bytes) == 0 ||
        (errno != ENOSPC && errno != EDQUOT))
        return NULL;
    return text_format("%s is full (%s); set TMPDIR to another place", launch_temporary_folder(),
                       strerror(errno));
}

bool check_folder_next_event(struct check_folder *folder, struct channel_event *event)
{
    if (pread(folder->events, event, sizeof *event, folder->events_read) != sizeof *event)
        return false;
    folder->events_read += sizeof *event;
    event->text[sizeof event->text - 1] = '\0';
    return true;
}

void check_folder_put(const struct check_folder *folder, const char *name, const void *contents,
                      size_t bytes)
{
    int fd = openat(folder->fd, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0644);
    fchmod(fd, 0644);
    file_write_all(fd, contents, bytes);
    close(fd);
}

bool check_folder_read(const struct check_folder *folder, const char *name,
                       struct snapshot *snapshot, struct failure *failure)
{
    int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int error = errno;
    bool ok = snapshot_read(snapshot, fd, failure);
    snapshot->fresh = true;
    return fd < 0 ? failure_set(failure, "%s", strerror(error)) : ok;
}
