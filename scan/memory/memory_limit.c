#include "scan/memory/memory_limit.h"

#include "base/print.h"
#include "base/proc_text.h"

#include <string.h>

/* Version 1 writes "no limit" as a number near 2^63. */
#define UNLIMITED_BYTES ((uint64_t)1 << 62)

struct file_names {
    const char *limits[2], *usage, *cache_fields[2];
};

static const struct file_names version_1 = {{"memory.limit_in_bytes"},
                                            "memory.usage_in_bytes",
                                            {"total_inactive_file ", "total_active_file "}};
static const struct file_names version_2 = {
    {"memory.max", "memory.high"}, "memory.current", {"inactive_file ", "active_file "}};

static proc_text text;

static bool read_file(const char *directory, size_t length, const char *name)
{
    static char path[PATH_MAX + 32];
    memcpy(path, directory, length);
    print_format(path + length, sizeof path - length, "/%s", name);
    return proc_text_read(&text, path) == 0;
}

static uint64_t read_number(const char *directory, size_t length, const char *name,
                            uint64_t otherwise)
{
    uint64_t number;
    return name && read_file(directory, length, name) && proc_text_number(text.items, 10, &number)
               ? number
               : otherwise;
}

static bool read_level(const struct cgroup_place *place, size_t length, struct memory_limit *level)
{
    const struct file_names *names = place->is_version_1 ? &version_1 : &version_2;
    level->limit_bytes = min_size(read_number(place->path, length, names->limits[0], UINT64_MAX),
                                  read_number(place->path, length, names->limits[1], UINT64_MAX));
    /* In version 1 this also tells of ancestors that a container cannot see. */
    uint64_t inherited = UINT64_MAX;
    bool wants_stat = level->limit_bytes < UNLIMITED_BYTES ||
                      (place->is_version_1 && length == place->mount_length);
    uint64_t cache_bytes[2] = {0};
    if (wants_stat && read_file(place->path, length, "memory.stat")) {
        proc_text_field(text.items, "hierarchical_memory_limit ", 10, &inherited);
        for (size_t i = 0; i < COUNT_OF(cache_bytes); i++)
            proc_text_field(text.items, names->cache_fields[i], 10, &cache_bytes[i]);
    }
    level->limit_bytes = min_size(level->limit_bytes, inherited);
    if (level->limit_bytes >= UNLIMITED_BYTES)
        return false;
    level->used_bytes = read_number(place->path, length, names->usage, 0);
    for (size_t i = 0; i < COUNT_OF(cache_bytes); i++)
        level->used_bytes -= min_size(level->used_bytes, cache_bytes[i]);
    return true;
}

static size_t room_bytes(struct memory_limit limit)
{
    return limit.limit_bytes - min_size(limit.limit_bytes, limit.used_bytes);
}

bool memory_limit_read_at(const struct cgroup_place *place, struct memory_limit *limit)
{
    bool found = false;
    size_t whole = strlen(place->path);
    for (size_t length = whole + 1; length-- > place->mount_length;) {
        struct memory_limit level;
        if ((length == whole || place->path[length] == '/') && read_level(place, length, &level) &&
            (!found || room_bytes(level) < room_bytes(*limit))) {
            *limit = level;
            found = true;
        }
    }
    return found;
}

/* The list of mounts can be long, so it is read again only when the process has been moved.
 * /proc/self would have none once the main thread has exited. */
static const struct cgroup_place *locate(void)
{
    static struct cgroup_place place;
    static proc_text membership;
    static bool found;
    if (proc_text_read(&text, "/proc/thread-self/cgroup") < 0)
        return NULL;
    if (!membership.count || strcmp(text.items, membership.items) != 0) {
        proc_text spare = membership;
        membership = text;
        text = spare;
        if (proc_text_read(&text, "/proc/thread-self/mountinfo") < 0) {
            membership.count = 0;
            return NULL;
        }
        found = cgroup_locate(membership.items, text.items, &place);
    }
    return found ? &place : NULL;
}

bool memory_limit_read(struct memory_limit *limit)
{
    const struct cgroup_place *place = locate();
    return place && memory_limit_read_at(place, limit);
}

size_t memory_available_bytes(void)
{
    struct memory_limit limit;
    size_t bytes = memory_limit_read(&limit) ? room_bytes(limit) : SIZE_MAX;
    uint64_t system_kib;
    if (proc_text_read(&text, "/proc/meminfo") == 0 &&
        proc_text_field(text.items, "MemAvailable:", 10, &system_kib))
        bytes = min_size(bytes, system_kib * KIB);
    return bytes;
}
