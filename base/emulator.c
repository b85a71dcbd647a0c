#include "base/emulator.h"

#include "base/os.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

enum answer { UNKNOWN, ABSENT, PRESENT };

struct link {
    char target[128];
};

static bool read_link(const char *path, struct link *link)
{
    *link = (struct link){{0}};
    return os_call(SYS_readlinkat, AT_FDCWD, path, link->target, sizeof link->target) > 0;
}

/* An emulator answers for /proc/self/exe with its guest, and lets the kernel answer for the thread.
 * Asking twice rules out an executable that was renamed between the two. */
static enum answer ask(void)
{
    struct link first, real, again;
    if (!read_link("/proc/self/exe", &first) || !read_link("/proc/thread-self/exe", &real))
        return UNKNOWN;
    if (memcmp(&first, &real, sizeof real) == 0)
        return ABSENT;
    return read_link("/proc/self/exe", &again) && memcmp(&first, &again, sizeof again) == 0
               ? PRESENT
               : UNKNOWN;
}

bool emulator_is_present(void)
{
    static _Atomic enum answer known;
    enum answer answer = atomic_load_explicit(&known, memory_order_relaxed);
    if (answer == UNKNOWN)
        atomic_store_explicit(&known, answer = ask(), memory_order_relaxed);
    return answer == PRESENT;
}
