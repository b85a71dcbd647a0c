#include "inspect/check_children.h"

#include "base/os.h"
#include "inspect/check_events.h"

#include <string.h>
#include <sys/wait.h>

#define PRELOAD "LD_PRELOAD="

/* The entry with the same name as an assignment, or NULL. */
static const char *find(string_list environment, const char *assignment)
{
    size_t name_bytes = strcspn(assignment, "=") + 1;
    for (; environment && *environment; environment++)
        if (strncmp(*environment, assignment, name_bytes) == 0)
            return *environment;
    return NULL;
}

static const char *after(const char *assignment)
{
    return assignment + strlen(assignment) + 1;
}

static bool preloads_us(const char *assignment)
{
    return assignment && strstr(assignment, "libtracegc");
}

size_t check_children_room(string_list environment)
{
    const char *ours = check_events_settings.variables;
    if (!*ours || (environment && !os_is_readable((uintptr_t)environment)))
        return 0;
    const char *theirs = find(environment, PRELOAD);
    if (preloads_us(theirs) && find(environment, CHANNEL_CHECK_VARIABLE "="))
        return 0;
    size_t count = 1;
    for (string_list entry = environment; entry && *entry; entry++)
        count++;
    for (const char *assignment = ours; *assignment; assignment = after(assignment))
        count++;
    return count * sizeof(char *) + (theirs ? strlen(ours) + strlen(theirs) + 1 : 0);
}

string_list check_children_restore(string_list environment, void *room)
{
    const char *ours = check_events_settings.variables, *theirs = find(environment, PRELOAD);
    const char **entries = room;
    size_t count = 0, their_place = 0;
    for (; environment && environment[count]; count++) {
        entries[count] = environment[count];
        their_place = entries[count] == theirs ? count : their_place;
    }
    for (const char *assignment = ours; *assignment; assignment = after(assignment))
        if (!find(environment, assignment))
            entries[count++] = assignment;
    entries[count++] = NULL;
    if (theirs && !preloads_us(theirs)) {
        char *joined = (char *)&entries[count];
        stpcpy(stpcpy(stpcpy(joined, ours), ":"), theirs + strlen(PRELOAD));
        entries[their_place] = joined;
    }
    return room;
}

void check_children_note_spawn(int pid, const char *path)
{
    if (check_events_are_wanted())
        check_events_send(CHANNEL_EVENT_SPAWNED, pid, path, os_pid());
}

void check_children_note_end(int pid, int wait_status)
{
    if (pid > 0 && (WIFEXITED(wait_status) || WIFSIGNALED(wait_status)))
        check_events_send(CHANNEL_EVENT_REAPED, pid, "", wait_status);
}
