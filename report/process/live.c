#include "report/process/live.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/support/file.h"
#include "report/support/random.h"
#include "report/support/text.h"

#define LIBRARY_NAME "libtracegc.so"

enum {
    LOOK_MS = 2, /* between searches for the answering thread */
    ANSWER_TIMEOUT_MS = 15000,
    STOPPED_TIMEOUT_MS = 2000, /* a tracer stops its target for a moment at every signal */
};

struct target {
    pid_t pid;
    pid_t thread; /* one that has not ended: the first may have, and then shows no mappings */
    char state;
    bool catches_signal;
    int stopped_ms;
};

static _Noreturn void die_of_error(pid_t pid, int error)
{
    if (error == ENOENT || error == ESRCH)
        message_die(STATUS_FAILED, "there is no process %d, or it has exited", pid);
    if (error == EACCES || error == EPERM)
        message_die(STATUS_FAILED,
                    "permission denied: only root or its own user may ask process %d, and only "
                    "root once it has changed its user",
                    pid);
    message_die(STATUS_FAILED, "cannot ask process %d: %s", pid, strerror(error));
}

static FILE *open_thread_file(pid_t pid, pid_t thread, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, thread, name);
    return fopen(path, "re");
}

/* The first thread that passes a test, or 0. */
static pid_t find_thread(pid_t pid, bool (*test)(pid_t, pid_t, void *), void *context)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        die_of_error(pid, errno);
    pid_t found = 0;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && test(pid, thread, context))
            found = thread;
    }
    closedir(folder);
    return found;
}

static bool is_alive(pid_t pid, pid_t thread, void *context)
{
    struct target *target = context;
    FILE *status = open_thread_file(pid, thread, "status");
    if (!status)
        return false;
    target->state = 'X';
    target->catches_signal = false;
    for (char line[256]; fgets(line, sizeof line, status);) {
        if (strncmp(line, "State:\t", 7) == 0)
            target->state = line[7];
        else if (strncmp(line, "SigCgt:\t", 8) == 0)
            target->catches_signal = strtoull(line + 8, NULL, 16) >> (CHANNEL_SIGNAL - 1) & 1;
    }
    fclose(status);
    return target->state != 'Z' && target->state != 'X';
}

static void check_running(struct target *target, int elapsed_ms)
{
    target->thread = find_thread(target->pid, is_alive, target);
    if (!target->thread)
        message_die(STATUS_FAILED, "process %d has exited", target->pid);
    bool stopped = target->state == 'T' || target->state == 't';
    target->stopped_ms = stopped ? target->stopped_ms + elapsed_ms : 0;
    if (target->stopped_ms >= STOPPED_TIMEOUT_MS || (target->state == 'T' && elapsed_ms == 0))
        message_die(STATUS_FAILED, "process %d is stopped, and cannot answer until it continues",
                    target->pid);
}

static bool has_our_soname(Elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            const char *name =
                entry.d_tag == DT_SONAME ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
            if (name)
                return strncmp(name, LIBRARY_NAME, strlen(LIBRARY_NAME)) == 0;
        }
    }
    return false;
}

static bool is_renamed_library(const struct target *target, const char *mapped_path)
{
    char *path = memory_format("/proc/%d/task/%d/root%.*s", target->pid, target->thread,
                               (int)strcspn(mapped_path, "\n"), mapped_path);
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool ours = has_our_soname(elf);
    elf_end(elf);
    close(fd);
    return ours;
}

static bool has_library(const struct target *target)
{
    FILE *maps = open_thread_file(target->pid, target->thread, "maps");
    if (!maps)
        die_of_error(target->pid, errno);
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, maps) > 0) {
        const char *permissions = strchr(line, ' '), *path = strchr(line, '/');
        found = permissions && path && strncmp(permissions, " r-xp", 5) == 0 &&
                (strstr(text_base_name(path), LIBRARY_NAME) || is_renamed_library(target, path));
    }
    free(line);
    fclose(maps);
    return found;
}

static void knock(struct target *target, uint64_t value, int elapsed_ms)
{
    check_running(target, elapsed_ms);
    if (!has_library(target)) {
        check_running(target, elapsed_ms);
        message_die(STATUS_FAILED,
                    "process %d %s libtracegc.so loaded: start it with `tracegc run` or LD_PRELOAD",
                    target->pid, elapsed_ms ? "no longer has" : "does not have");
    }
    /* Read again last of all, to leave the least time for an exec to remove the handler. */
    if (!is_alive(target->pid, target->thread, target) || !target->catches_signal ||
        target->stopped_ms > 0)
        return;
    siginfo_t info = {.si_signo = CHANNEL_SIGNAL, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value.sival_ptr = (void *)value;
    if (syscall(SYS_rt_sigqueueinfo, target->pid, CHANNEL_SIGNAL, &info) != 0 && errno != EAGAIN)
        die_of_error(target->pid, errno);
}

static bool has_name(pid_t pid, pid_t thread, void *start)
{
    FILE *file = open_thread_file(pid, thread, "comm");
    if (!file)
        return false;
    char name[32];
    bool same = fgets(name, sizeof name, file) && strncmp(name, start, strlen(start)) == 0;
    fclose(file);
    return same;
}

static int open_channel(struct target *target, enum channel_request request)
{
    uint32_t top_bit = 1U << (CHANNEL_TOKEN_BITS - 1);
    uint32_t token = top_bit | random_word() % top_bit;
    char name[32];
    snprintf(name, sizeof name, CHANNEL_THREAD_NAME, token);
    char any_name[32];
    snprintf(any_name, sizeof any_name, "%.*s", (int)strcspn(name, ":") + 1, name);

    for (int waited_ms = 0; waited_ms < ANSWER_TIMEOUT_MS; waited_ms += LOOK_MS) {
        if (waited_ms % CHANNEL_REPEAT_MS == 0) {
            knock(target, channel_knock(request, token), waited_ms ? CHANNEL_REPEAT_MS : 0);
            /* Time that the process spends on another's question does not count. */
            if (waited_ms > 0 && find_thread(target->pid, has_name, any_name))
                waited_ms = 0;
            message_progress("waiting for process %d to answer", target->pid);
        }
        pid_t thread = find_thread(target->pid, has_name, name);
        if (thread) {
            char path[64];
            snprintf(path, sizeof path, "/proc/%d/task/%d/fd/%d", target->pid, thread,
                     CHANNEL_DESCRIPTOR);
            int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
            if (fd >= 0)
                return fd;
            if (errno != ENOENT && errno != ESRCH)
                die_of_error(target->pid, errno);
        }
        poll(NULL, 0, LOOK_MS);
    }
    message_die(STATUS_FAILED,
                "process %d did not answer in %d s: it may block signal %d, or be unable to start "
                "a thread",
                target->pid, ANSWER_TIMEOUT_MS / 1000, CHANNEL_SIGNAL);
}

static void receive(struct target *target, int channel, int scratch)
{
    static char buffer[1 << 16];
    for (uint64_t total = 0;;) {
        ssize_t got = read(channel, buffer, sizeof buffer);
        if (got == 0)
            return;
        if (got < 0 ? errno != EAGAIN : !file_write_all(scratch, buffer, (size_t)got))
            die_of_error(target->pid, errno);
        if (got > 0) {
            total += (uint64_t)got;
            message_progress("received %s from process %d", text_size(total), target->pid);
        } else if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, CHANNEL_REPEAT_MS) == 0) {
            check_running(target, CHANNEL_REPEAT_MS);
            message_progress("process %d is walking its heap", target->pid);
        }
    }
}

void live_ask(pid_t pid, enum channel_request request, struct snapshot *snapshot)
{
    struct target target = {.pid = pid};
    int scratch = file_create_scratch();
    int channel = open_channel(&target, request);
    receive(&target, channel, scratch);
    close(channel);

    struct failure failure;
    if (!snapshot_read(snapshot, scratch, &failure))
        message_die(STATUS_FAILED, "process %d exited, ran another program or broke off: %s", pid,
                    failure.reason);
    snapshot->fresh = true;
    snapshot->live_pid = pid;
}
