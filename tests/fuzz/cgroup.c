/* The input is /proc/self/cgroup, a '|' and then /proc/self/mountinfo. */
#include "scan/memory/cgroup.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    const uint8_t *bar = memchr(bytes, '|', count);
    if (!bar)
        return 0;
    size_t first = (size_t)(bar - bytes);
    char *membership = target_text(bytes, first), *mounts = target_text(bar + 1, count - first - 1);
    struct cgroup_place place;
    if (cgroup_locate(membership, mounts, &place))
        TG_CHECK(place.mount_length <= strnlen(place.path, PATH_MAX) &&
                 strnlen(place.path, PATH_MAX) < PATH_MAX);
    free(membership);
    free(mounts);
    return 0;
}
