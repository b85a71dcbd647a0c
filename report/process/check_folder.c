#include "report/process/check_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/process/launch.h"
#include "report/support/file.h"
#include "report/support/text.h"

enum { RESERVED_EVENTS = 64 };

void check_folder_remove(struct check_folder *folder)
{
    close(folder->events);
    close(folder->fd);
    drop_box_remove(&folder->box);
}

void check_folder_make(struct check_folder *folder)
{
    *folder = (struct check_folder){.box = drop_box_make("tracegc-check")};
    if ((folder->fd = open(folder->box.path, O_DIRECTORY | O_RDONLY | O_CLOEXEC)) < 0 ||
        (folder->events =
             openat(folder->fd, CHANNEL_EVENTS_FILE, O_CREAT | O_RDWR | O_CLOEXEC, 0600)) < 0 ||
        flock(folder->events, LOCK_EX) != 0 || fchmod(folder->events, 0622) != 0)
        drop_box_die(&folder->box, errno);
    setenv(CHANNEL_CHECK_VARIABLE, folder->box.path, 1);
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
