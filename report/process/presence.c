#include "report/process/presence.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "format/channel_protocol.h"
#include "report/process/launch.h"
#include "report/support/text.h"

enum { NEWBORN_MS = 50, STAT_PARENT = 4, STAT_START_TICKS = 22 };

FILE *presence_open(pid_t pid, pid_t thread, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, thread, name);
    return fopen(path, "re");
}

static int last_error(void)
{
    return errno == ENOENT ? ESRCH : errno;
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

pid_list presence_list(const char *path)
{
    pid_list numbers = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return numbers;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            ARRAY_APPEND(numbers, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    ARRAY_SORT(numbers, compare_pids);
    return numbers;
}

int presence_find_thread(pid_t pid, bool (*test)(pid_t, pid_t, void *), void *context, pid_t *found)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    errno = ESRCH;
    pid_list threads = presence_list(path);
    int error = threads.count ? 0 : last_error();
    *found = 0;
    for (size_t i = 0; !*found && i < threads.count; i++)
        *found = test(pid, threads.items[i], context) ? threads.items[i] : 0;
    free(threads.items);
    return error;
}

static const char *after(const char *line, const char *label)
{
    return strncmp(line, label, strlen(label)) == 0 ? line + strlen(label) : NULL;
}

static void take_status_line(struct presence *presence, const char *line)
{
    const char *value;
    if ((value = after(line, "Name:\t")))
        presence->name = text_from_bytes(value, strcspn(value, "\n"));
    if ((value = after(line, "State:\t")))
        presence->state = *value;
    if ((value = after(line, "SigCgt:")))
        presence->catches_knocks = strtoull(value, NULL, 16) >> (CHANNEL_SIGNAL - 1) & 1;
    for (size_t i = 0; i < KERNEL_COUNTER_COUNT; i++)
        if ((value = after(line, kernel_counters[i].label)))
            presence->bytes[i] = strtoull(value, NULL, 10) << 10;
}

static bool is_alive(pid_t pid, pid_t thread, void *context)
{
    struct presence *presence = context;
    FILE *status = presence_open(pid, thread, "status");
    if (!status)
        return false;
    presence->state = 'X';
    for (char line[256]; fgets(line, sizeof line, status);)
        take_status_line(presence, line);
    fclose(status);
    return presence->state != 'Z' && presence->state != 'X';
}

int presence_read(struct presence *presence, pid_t pid)
{
    *presence = (struct presence){.pid = pid, .name = text_from("")};
    int error = presence_find_thread(pid, is_alive, presence, &presence->thread);
    return error || presence->thread ? error : ESRCH;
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
                return launch_names_library(name);
        }
    }
    return false;
}

static bool is_renamed_library(const struct presence *presence, const char *mapped_path)
{
    char *path = memory_format("/proc/%d/task/%d/root%.*s", presence->pid, presence->thread,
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

/* Gives the path of the first mapped file that has the text in it, or null. With no text, it must
 * be the code of either library of ours, under any name. */
static int search_maps(const struct presence *presence, const char *text, char **found)
{
    bool as_library = !text;
    *found = NULL;
    FILE *maps = presence_open(presence->pid, presence->thread, "maps");
    if (!maps)
        return last_error();
    char *line = NULL;
    size_t capacity = 0;
    while (!*found && getline(&line, &capacity, maps) > 0) {
        const char *permissions = strchr(line, ' '), *path = strchr(line, '/');
        if (!permissions || !path || (as_library && !after(permissions, " r-xp")))
            continue;
        if (as_library
                ? launch_names_library(text_base_name(path)) || is_renamed_library(presence, path)
                : strstr(path, text) != NULL)
            *found = memory_checked(strndup(path, strcspn(path, "\n")));
    }
    free(line);
    fclose(maps);
    return 0;
}

int presence_find_library(const struct presence *presence, bool *found)
{
    char *path;
    int error = search_maps(presence, NULL, &path);
    *found = path;
    free(path);
    return error;
}

char *presence_mapped_file(pid_t pid, const char *text)
{
    struct presence presence;
    char *path = NULL;
    if (presence_read(&presence, pid) == 0)
        search_maps(&presence, text, &path);
    return path;
}

/* Fields count from 1. The second is a name in brackets, which may hold anything. */
static uint64_t stat_field(pid_t pid, int field)
{
    char text[1024] = "";
    FILE *file = presence_open(pid, pid, "stat");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *at = strrchr(text, ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

bool presence_is_newborn(pid_t pid)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t start_ms = stat_field(pid, STAT_START_TICKS) * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000 - start_ms < NEWBORN_MS;
}

pid_list presence_tree(pid_t root)
{
    pid_list all = presence_list("/proc"), tree = {0};
    pid_t *parents = memory_zeroed(all.count + 1, sizeof *parents);
    for (size_t i = 0; i < all.count; i++)
        parents[i] = all.items[i] == root ? 0 : (pid_t)stat_field(all.items[i], STAT_PARENT);
    ARRAY_APPEND(tree, root);
    for (size_t next = 0; next < tree.count; next++)
        for (size_t i = 0; i < all.count; i++)
            if (parents[i] == tree.items[next])
                ARRAY_APPEND(tree, all.items[i]);
    free(parents);
    free(all.items);
    return tree;
}
