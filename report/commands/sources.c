#include "report/commands/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/process/presence.h"
#include "report/process/unseen.h"
#include "report/service/record_reader.h"
#include "report/support/file.h"
#include "report/support/text.h"

struct record_file {
    struct gathering *gathering;
    const char *path;
    bool is_fresh;
};

void sources_die(const char *target, const char *reason)
{
    message_die(STATUS_FAILED, "%s: %s", target, reason);
}

bool sources_is_pid(const char *target)
{
    return *target && !target[strspn(target, "0123456789")];
}

pid_t sources_pid(const char *target)
{
    if (!sources_is_pid(target))
        message_die(STATUS_USAGE, "'%s' is not a pid", target);
    unsigned long pid = strtoul(target, NULL, 10);
    if (pid == 0 || pid > INT_MAX)
        message_die(STATUS_FAILED, "there is no process %s", target);
    return (pid_t)pid;
}

/* Takes over the snapshot. */
static bool take(struct gathering *gathering, struct snapshot *snapshot, enum life life,
                 struct failure *failure)
{
    unseen_add(&gathering->service, snapshot);
    bool ok = !gathering->examine || gathering->examine(gathering->context, snapshot, failure);
    if (ok && (!gathering->examine || gathering->wants_members ||
               (snapshot->process.flags & SNAPSHOT_PROCESS_SUMMARY)))
        ok = service_add(&gathering->service, snapshot, life, failure);
    else
        snapshot_free(snapshot);
    gathering->count += ok;
    return ok;
}

void sources_ask_each(struct gathering *gathering, const pid_t *pids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct presence presence;
        struct snapshot snapshot;
        struct failure failure;
        if (pids[i] == getpid() || presence_read(&presence, pids[i]) == ESRCH)
            continue;
        message_start_progress();
        enum live_result result = live_ask(pids[i], gathering->question, &snapshot, &failure);
        if (result == LIVE_FAILED ||
            (result == LIVE_ANSWERED && !take(gathering, &snapshot, LIFE_RUNNING, &failure)))
            service_add_absentee(&gathering->service, (uint64_t)pids[i], presence.name,
                                 text_format("%s: %s", presence.name, failure.reason));
    }
}

static void take_record(void *context, struct snapshot *snapshot, enum record_ending ending)
{
    const struct record_file *file = context;
    pid_t pid = (pid_t)snapshot->process.pid;
    char *mapped = ending ? NULL : presence_mapped_file(pid, text_base_name(file->path));
    enum life life = ending == RECORD_EXITED     ? LIFE_EXITED
                     : ending == RECORD_REPLACED ? LIFE_REPLACED
                     : mapped                    ? LIFE_RUNNING
                                                 : LIFE_KILLED;
    free(mapped);
    snapshot->fresh = file->is_fresh;
    snapshot->live_pid = life == LIFE_RUNNING ? pid : 0;
    struct failure failure;
    if (!take(file->gathering, snapshot, life, &failure))
        service_add_absentee(&file->gathering->service, 0, NULL,
                             text_format("%s: %s", file->path, failure.reason));
}

static void read_record_file(struct record_file file)
{
    struct service *service = &file.gathering->service;
    struct failure failure;
    uint64_t unseated = 0;
    int fd = open(file.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return;
    if (fd < 0 ? !failure_set(&failure, "%s", strerror(errno))
               : !record_reader_each(fd, take_record, &file, &unseated, &failure))
        service_add_absentee(service, 0, NULL, text_format("%s: %s", file.path, failure.reason));
    if (unseated)
        service_add_absentee(service, 0, NULL,
                             text_format("%s: %s of that program could not create a record, and "
                                         "found no room in this one",
                                         file.path, text_count(unseated, "more process")));
    close(fd);
}

static bool has_record_suffix(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, RECORD_SUFFIX) == 0;
}

static int is_record_entry(const struct dirent *entry)
{
    return has_record_suffix(entry->d_name);
}

/* The time of a record's making ends its name. */
static int compare_births(const struct dirent **a, const struct dirent **b)
{
    const char *left = strrchr((*a)->d_name, '-'), *right = strrchr((*b)->d_name, '-');
    return strcmp(left ? left : (*a)->d_name, right ? right : (*b)->d_name);
}

void sources_read_folder(struct gathering *gathering, const char *path, bool is_fresh)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_record_entry, compare_births);
    if (count < 0) {
        service_add_absentee(&gathering->service, 0, NULL,
                             text_format("%s: %s", path, strerror(errno)));
        return;
    }
    for (int i = 0; i < count; i++) {
        char *file = memory_format("%s/%s", path, entries[i]->d_name);
        read_record_file((struct record_file){gathering, file, is_fresh});
        free(file);
        free(entries[i]);
    }
    free(entries);
}

/* A snapshot is read more than once, which a pipe does not allow. */
static int spool(const char *target, int pipe)
{
    static char buffer[1 << 16];
    int scratch = file_create_scratch();
    for (bool first = true;; first = false) {
        ssize_t got = read(pipe, buffer, sizeof buffer);
        if (got < 0 || !file_write_all(scratch, buffer, (size_t)got))
            sources_die(target, strerror(errno));
        if (got == 0 || (first && buffer[0] != SNAPSHOT_MAGIC[0]))
            break;
    }
    close(pipe);
    return scratch;
}

enum source { SOURCE_SNAPSHOT, SOURCE_RECORD, SOURCE_FOLDER };

/* Only a snapshot is read. */
static enum source read_file(const char *target, struct snapshot *snapshot)
{
    struct stat status;
    int fd = open(target, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        sources_die(target, strerror(errno));
    if (S_ISDIR(status.st_mode) || record_reader_recognises(fd) || has_record_suffix(target)) {
        close(fd);
        return S_ISDIR(status.st_mode) ? SOURCE_FOLDER : SOURCE_RECORD;
    }
    struct failure failure;
    if (!snapshot_read(snapshot, S_ISFIFO(status.st_mode) ? spool(target, fd) : fd, &failure))
        sources_die(target, failure.reason);
    return SOURCE_SNAPSHOT;
}

static void ask_one(const char *target, struct question question, struct snapshot *snapshot)
{
    struct failure failure;
    if (live_ask(sources_pid(target), question, snapshot, &failure) != LIVE_ANSWERED)
        message_die(STATUS_FAILED, "%s", failure.reason);
}

void sources_read_one(const char *target, enum channel_request request, struct snapshot *snapshot)
{
    message_start_progress();
    if (sources_is_pid(target))
        ask_one(target, (struct question){.request = request}, snapshot);
    else if (read_file(target, snapshot) != SOURCE_SNAPSHOT)
        sources_die(target, "a folder or a record is no snapshot: `leaks` and `stats` read those");
}

static void gather_tree(struct gathering *gathering, const char *target)
{
    struct presence presence;
    if (presence_read(&presence, sources_pid(target)) == ESRCH)
        message_die(STATUS_FAILED, "there is no process %s, or it has exited", target);
    pid_list tree = presence_tree(presence.pid);
    sources_ask_each(gathering, tree.items, tree.count);
    free(tree.items);
}

static _Noreturn void die_empty_handed(const struct service *service, const char *target, bool tree)
{
    if (service->absentees.count > 0)
        message_die(STATUS_FAILED, "%s", service->absentees.items[0].reason);
    if (tree)
        message_die(STATUS_FAILED, "neither process %s nor any descendant has libtracegc.so loaded",
                    target);
    sources_die(target, "no record is in this directory: the option record=DIR makes them");
}

void sources_gather(struct gathering *gathering, const char *target, bool tree)
{
    struct snapshot snapshot;
    struct failure failure;
    enum source source = SOURCE_SNAPSHOT;
    message_start_progress();
    if (tree)
        gather_tree(gathering, target);
    else if (sources_is_pid(target))
        ask_one(target, gathering->question, &snapshot);
    else
        source = read_file(target, &snapshot);

    if (source == SOURCE_FOLDER)
        sources_read_folder(gathering, target, false);
    else if (source == SOURCE_RECORD)
        read_record_file((struct record_file){gathering, target, false});
    else if (!tree &&
             !take(gathering, &snapshot, snapshot.live_pid ? LIFE_RUNNING : LIFE_UNKNOWN, &failure))
        sources_die(target, failure.reason);
    if (gathering->count == 0)
        die_empty_handed(&gathering->service, target, tree);
}
