#include "report/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/support/memory.h"
#include "report/support/random.h"
#include "report/support/text.h"

enum { MAX_TEXT_MIB = 64 };

static _Noreturn void die_writing(struct new_file *file)
{
    int error = errno;
    if (file->named)
        unlink(file->temporary);
    message_die(STATUS_FAILED, "cannot write %s: %s", file->given_path, strerror(error));
}

/* Renaming over /dev/stdout's target would cut it off from whoever redirected it. */
static bool is_stream(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* A file with no name leaves nothing behind if we are killed, but not every filesystem has them. */
static int open_temporary(struct new_file *file, mode_t mode)
{
    char *copy = memory_format("%s", file->path);
    const char *folder = dirname(copy);
    file->temporary = memory_format("%s/.tracegc-%08x", folder, random_word());
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    free(copy);
    if (fd < 0) {
        fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        file->named = fd >= 0;
    }
    return fd;
}

void file_create(struct new_file *file, const char *path, mode_t mode)
{
    *file = (struct new_file){.given_path = path};
    int fd;
    if (strcmp(path, "-") == 0) {
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (is_stream(path) || !*path) {
        fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        file->path = realpath(path, NULL);
        if (!file->path)
            file->path = memory_format("%s", path);
        fd = open_temporary(file, mode);
    }
    file->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file->stream)
        die_writing(file);
}

void file_name_after(struct new_file *file, uint64_t pid)
{
    for (const char *mark; file->path && (mark = strstr(text_base_name(file->path), "%p"));) {
        char *path =
            memory_format("%.*s%" PRIu64 "%s", (int)(mark - file->path), file->path, pid, mark + 2);
        free(file->path);
        file->path = path;
        file->given_path = text_from(path);
    }
}

int file_lock_folder(const struct new_file *file)
{
    char *copy = memory_format("%s", file->path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (fd < 0 || flock(fd, LOCK_EX) != 0)
        message_die(STATUS_FAILED, "cannot lock the folder of %s: %s", file->given_path,
                    strerror(errno));
    return fd;
}

static bool move_into_place(struct new_file *file)
{
    int fd = fileno(file->stream);
    if (fsync(fd) != 0)
        return false;
    if (!file->named) {
        char link[40];
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
        file->named = true;
    }
    file->named = rename(file->temporary, file->path) != 0;
    return !file->named;
}

void file_commit(struct new_file *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) || (file->path && !move_into_place(file)))
        die_writing(file);
    file_discard(file);
}

void file_discard(struct new_file *file)
{
    if (file->named)
        unlink(file->temporary);
    fclose(file->stream);
    free(file->path);
    free(file->temporary);
    *file = (struct new_file){0};
}

char *file_read_text(const char *path, struct failure *failure)
{
    FILE *stream = fopen(path, "re");
    if (!stream) {
        failure_set(failure, "%s", strerror(errno));
        return NULL;
    }
    size_t limit = (size_t)MAX_TEXT_MIB << 20;
    char *text = memory_checked(malloc(limit + 1));
    size_t length = fread(text, 1, limit + 1, stream);
    bool ok = true;
    if (ferror(stream))
        ok = failure_set(failure, "%s", strerror(errno));
    else if (length > limit)
        ok = failure_set(failure, "it is larger than %d MiB", MAX_TEXT_MIB);
    else if (memchr(text, 0, length))
        ok = failure_set(failure, "it is not UTF-8 text");
    fclose(stream);

    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *result = ok ? memory_checked(strndup(text + mark, length - mark)) : NULL;
    free(text);
    return result;
}

int file_create_scratch(void)
{
    int fd = memfd_create("tracegc-snapshot", MFD_CLOEXEC);
    if (fd < 0)
        message_die(STATUS_FAILED, "cannot make a scratch file: %s", strerror(errno));
    return fd;
}

bool file_write_all(int fd, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = write(fd, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}
