#include "scan/memory/cgroup.h"

#include <string.h>

struct piece {
    const char *start, *end;
};

static size_t piece_length(struct piece piece)
{
    return (size_t)(piece.end - piece.start);
}

static bool piece_is(struct piece piece, const char *word)
{
    return piece_length(piece) == strlen(word) && memcmp(piece.start, word, strlen(word)) == 0;
}

/* Cuts off and returns what precedes the first separator. */
static struct piece take(struct piece *rest, char separator)
{
    const char *found = memchr(rest->start, separator, piece_length(*rest));
    struct piece first = {rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : rest->end;
    return first;
}

static bool lists_memory(struct piece list)
{
    while (piece_length(list))
        if (piece_is(take(&list, ','), "memory"))
            return true;
    return false;
}

/* Lines are "id:controllers:path". A controller in version 1 is absent from version 2. */
static bool find_membership(const char *text, struct piece *path, bool *is_version_1)
{
    bool found = false;
    for (struct piece rest = {text, strchr(text, '\0')}; piece_length(rest);) {
        struct piece line = take(&rest, '\n'), id = take(&line, ':'), list = take(&line, ':');
        *is_version_1 = lists_memory(list);
        if (*is_version_1 || piece_is(id, "0")) {
            *path = line;
            found = true;
        }
        if (*is_version_1)
            break;
    }
    return found;
}

/* Undoes mountinfo's octal escapes, and makes "/" empty. SIZE_MAX if it is no path. */
static size_t unescape(struct piece from, char to[PATH_MAX])
{
    size_t length = 0;
    for (const char *at = from.start; at < from.end; at++) {
        if (length == PATH_MAX - 1)
            return SIZE_MAX;
        if (*at == '\\' && from.end - at > 3) {
            to[length++] = (char)((at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
            at += 3;
            if (!to[length - 1])
                return SIZE_MAX;
        } else {
            to[length++] = *at;
        }
    }
    return length == 1 && to[0] == '/' ? 0 : length;
}

/* A line is "id parent device root mount-point options... - type source super-options". In a
 * container the root is often the container's own cgroup, and not the top. */
static bool try_mount(struct piece line, struct piece path, struct cgroup_place *place)
{
    for (int skipped = 0; skipped < 3; skipped++)
        take(&line, ' ');
    struct piece root = take(&line, ' '), mount_point = take(&line, ' ');
    while (piece_length(line) && !piece_is(take(&line, ' '), "-"))
        continue;
    if (!piece_is(take(&line, ' '), place->is_version_1 ? "cgroup" : "cgroup2"))
        return false;
    take(&line, ' ');
    if (place->is_version_1 && !lists_memory(line))
        return false;

    size_t root_length = unescape(root, place->path);
    if (root_length > piece_length(path) || memcmp(path.start, place->path, root_length) != 0)
        return false;
    path.start += root_length;
    if (piece_length(path) && *path.start != '/')
        return false;
    if (piece_is(path, "/"))
        path.start++;
    place->mount_length = unescape(mount_point, place->path);
    if (place->mount_length >= PATH_MAX || piece_length(path) >= PATH_MAX - place->mount_length)
        return false;
    memcpy(place->path + place->mount_length, path.start, piece_length(path));
    place->path[place->mount_length + piece_length(path)] = '\0';
    return true;
}

bool cgroup_locate(const char *membership, const char *mounts, struct cgroup_place *place)
{
    struct piece path = {0};
    if (!find_membership(membership, &path, &place->is_version_1))
        return false;
    for (struct piece rest = {mounts, strchr(mounts, '\0')}; piece_length(rest);)
        if (try_mount(take(&rest, '\n'), path, place))
            return true;
    return false;
}
