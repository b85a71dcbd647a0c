/* mallctl(). We answer for the heap, since we have it. Every other name goes to the program's
 * jemalloc, to be answered or refused as before: servers assert that such calls succeed.
 *
 * A program without jemalloc may still find mallctl() by dlsym(), and MariaDB then prints the
 * version without looking at the result. So the common names have stand-ins, and the rest are
 * unknown. */
#include "base/newer.h"
#include "base/print.h"
#include "preload/jemalloc/jemalloc.h"
#include "runtime/next.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracegc/version.h>

struct call {
    size_t arena;
    void *old;
    size_t *old_bytes;
    const void *new;
    size_t new_bytes;
};

/* A buffer of the wrong size gets as much as fits. */
static int give(const struct call *call, const void *value, size_t bytes)
{
    if (!call->old || !call->old_bytes)
        return 0;
    bool fits = *call->old_bytes == bytes;
    *call->old_bytes = min_size(*call->old_bytes, bytes);
    memcpy(call->old, value, *call->old_bytes);
    return fits ? 0 : EINVAL;
}

static int read_only(const struct call *call, const void *value, size_t bytes)
{
    return call->new || call->new_bytes ? EPERM : give(call, value, bytes);
}

static int exchange(const struct call *call, void *setting, size_t bytes)
{
    int error = give(call, setting, bytes);
    if (error || !call->new)
        return error;
    if (call->new_bytes != bytes)
        return EINVAL;
    memcpy(setting, call->new, bytes);
    return 0;
}

static bool has_values(const struct call *call)
{
    return call->old || call->old_bytes || call->new || call->new_bytes;
}

static int allocated(const struct call *call)
{
    size_t bytes = mallinfo2().uordblks;
    return read_only(call, &bytes, sizeof bytes);
}

static int active(const struct call *call)
{
    struct mallinfo2 heap = mallinfo2();
    size_t bytes = heap.arena - heap.keepcost;
    return read_only(call, &bytes, sizeof bytes);
}

static int resident(const struct call *call)
{
    size_t bytes = mallinfo2().arena;
    return read_only(call, &bytes, sizeof bytes);
}

static int purge(const struct call *call)
{
    if (has_values(call))
        return EPERM;
    malloc_trim(0);
    return 0;
}

/* jemalloc's threads would have nothing to purge. */
static int background_thread(const struct call *call)
{
    static bool enabled;
    return exchange(call, &enabled, sizeof enabled);
}

static int version(const struct call *call)
{
    const char *text = "5.3.0-0-tracegc-" TRACEGC_VERSION;
    return read_only(call, &text, sizeof(void *));
}

/* A write asks for fresh statistics, and ours always are. */
static int epoch(const struct call *call)
{
    static _Atomic uint64_t writes;
    if (call->new && call->new_bytes != sizeof writes)
        return EINVAL;
    uint64_t now = 1 + (call->new ? ++writes : writes);
    return give(call, &now, sizeof now);
}

/* Arenas are only numbers: all are the one heap, where a destroyed arena's blocks are garbage. */
static _Atomic unsigned arena_count = 1;

static int count_arenas(const struct call *call)
{
    unsigned count = arena_count;
    return read_only(call, &count, sizeof count);
}

static int create_arena(const struct call *call)
{
    if (!call->old || !call->old_bytes || *call->old_bytes != sizeof(unsigned))
        return EINVAL;
    unsigned arena = arena_count;
    do
        if (call->new || arena == JEMALLOC_ALL_ARENAS - 1)
            return EAGAIN;
    while (!atomic_compare_exchange_weak(&arena_count, &arena, arena + 1));
    return give(call, &arena, sizeof arena);
}

static int destroy_arena(const struct call *call)
{
    if (has_values(call))
        return EPERM;
    return call->arena > 0 && call->arena < arena_count ? 0 : EFAULT;
}

/* The heap keeps to its own schedule, so a new time is accepted and changes nothing. */
static int decay_time(const struct call *call)
{
    ssize_t milliseconds = 0;
    return call->arena < arena_count ? exchange(call, &milliseconds, sizeof milliseconds) : EFAULT;
}

/* A name that starts with "arena." has an index next, which is left out here. */
static const struct control {
    const char *name;
    int (*answer)(const struct call *call);
    enum { OURS, STAND_IN } kind;
} controls[] = {
    {"stats.allocated", allocated, OURS},
    {"stats.active", active, OURS},
    {"stats.resident", resident, OURS},
    {"stats.mapped", resident, OURS},
    {"arena..purge", purge, OURS},
    {"background_thread", background_thread, OURS},
    {"version", version, STAND_IN},
    {"epoch", epoch, STAND_IN},
    {"arenas.narenas", count_arenas, STAND_IN},
    {"arenas.create", create_arena, STAND_IN},
    {"arena..destroy", destroy_arena, STAND_IN},
    {"arena..dirty_decay_ms", decay_time, STAND_IN},
    {"arena..muzzy_decay_ms", decay_time, STAND_IN},
};

static bool program_has_jemalloc(void)
{
    return next_find("mallctl").start;
}

/* Sets *arena if the name has an index. */
static bool is_named(const char *name, const char *pattern, size_t *arena)
{
    const size_t prefix = strlen("arena.");
    if (strncmp(pattern, "arena.", prefix) != 0)
        return strcmp(name, pattern) == 0;
    if (strncmp(name, pattern, prefix) != 0 || name[prefix] < '0' || name[prefix] > '9')
        return false;
    char *rest;
    *arena = strtoul(name + prefix, &rest, 10);
    return *arena <= JEMALLOC_ALL_ARENAS && strcmp(rest, pattern + prefix) == 0;
}

static const struct control *control_named(const char *name, size_t *arena)
{
    for (const struct control *control = controls; control < controls + COUNT_OF(controls);
         control++)
        if (is_named(name, control->name, arena))
            return control->kind == OURS || !program_has_jemalloc() ? control : NULL;
    return NULL;
}

static void note_hooks(const char *name, const struct call *call)
{
    size_t arena;
    if (strcmp(name, "arenas.create") == 0 && call->old)
        jemalloc_set_hooked(*(unsigned *)call->old, call->new);
    else if (call->new &&is_named(name, "arena..extent_hooks", &arena))
        jemalloc_set_hooked(arena, true);
}

int mallctl(const char *name, void *old, size_t *old_bytes, void *new, size_t new_bytes)
{
    struct call call = {0, old, old_bytes, new, new_bytes};
    const struct control *control = control_named(name, &call.arena);
    if (control)
        return control->answer(&call);
    int error =
        program_has_jemalloc() ? NEXT(mallctl)(name, old, old_bytes, new, new_bytes) : ENOENT;
    if (!error)
        note_hooks(name, &call);
    return error;
}

/* A MIB has a number for each part of the name. The first of ours tells the control, and is beyond
 * any of jemalloc's. The second is the arena, which the caller may change. */
enum { FIRST_OWN_MIB = 1 << 16 };

int mallctlnametomib(const char *name, size_t *mib, size_t *length)
{
    size_t arena = 0, parts = 1;
    const struct control *control = control_named(name, &arena);
    if (!control)
        return program_has_jemalloc() ? NEXT(mallctlnametomib)(name, mib, length) : ENOENT;
    for (const char *letter = name; *letter; letter++)
        parts += *letter == '.';
    if (*length < parts)
        return ENOENT;
    *length = parts;
    memcpy(mib, (size_t[]){FIRST_OWN_MIB + (size_t)(control - controls), arena, 0},
           parts * sizeof *mib);
    return 0;
}

int mallctlbymib(const size_t *mib, size_t length, void *old, size_t *old_bytes, void *new,
                 size_t new_bytes)
{
    if (length && mib[0] - FIRST_OWN_MIB < COUNT_OF(controls))
        return controls[mib[0] - FIRST_OWN_MIB].answer(
            &(struct call){length > 1 ? mib[1] : 0, old, old_bytes, new, new_bytes});
    return program_has_jemalloc() ? NEXT(mallctlbymib)(mib, length, old, old_bytes, new, new_bytes)
                                  : ENOENT;
}

void malloc_stats_print(void (*write)(void *argument, const char *text), void *argument,
                        const char *options)
{
    struct mallinfo2 heap = mallinfo2();
    char text[256];
    print_format(
        text, sizeof text,
        options && strchr(options, 'J')
            ? "{\"jemalloc\":{\"stats\":{\"allocated\":%zu,\"active\":%zu,\"resident\":%zu}}}\n"
            : "___ Begin jemalloc statistics ___\n"
              "The heap is tracegc's.\n"
              "Allocated: %zu, active: %zu, resident: %zu\n"
              "--- End jemalloc statistics ---\n",
        heap.uordblks, heap.arena - heap.keepcost, heap.arena);
    if (write)
        write(argument, text);
    else
        (void)fputs(text, stderr);
}
