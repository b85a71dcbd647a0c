#include "scan/restless.h"

#include "base/arch.h"
#include "base/print.h"
#include "scan/kernel/handed.h"
#include "scan/memory/extents.h"

#include <dirent.h>
#include <string.h>

/* More than a signal frame with our handler below it, or a thread's control block, takes. */
#define MARGIN_BYTES (32 * KIB)

static void visit_around(uintptr_t address, range_fn *visit, void *argument)
{
    visit(argument, (struct range){address - MARGIN_BYTES, address + MARGIN_BYTES});
}

/* A ring need not be mapped, and the kernel does not count its pinned pages for a privileged user.
 * Where /proc will not say, there may be one. */
static bool may_have_ring(int tid)
{
    static const char ring[] = "anon_inode:[io_uring]";
    _Alignas(struct dirent64) char entries[4 * KIB];
    char text[64];
    print_format(text, sizeof text, "/proc/self/task/%d/fd", tid);
    long directory = os_open(text), bytes = -1;
    bool found = false;
    while (directory >= 0 && !found &&
           (bytes = os_call(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; !found && at < bytes;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            long length = os_call(SYS_readlinkat, directory, entry->d_name, text, sizeof text);
            found = length < 0 ? entry->d_name[0] != '.'
                               : length == sizeof ring - 1 && !memcmp(text, ring, sizeof ring - 1);
            at += entry->d_reclen;
        }
    }
    if (directory >= 0)
        os_close((int)directory);
    return found || bytes < 0;
}

/* A parked thread goes on using its stack and its thread-local storage, and so does the kernel.
 * Either may be a block. */
reason restless_each(const struct memory *memory, const struct stopped_world *stopped,
                     range_fn *visit, void *argument)
{
    if (handed_has(HANDED_USERFAULTFD))
        return "the program has a userfaultfd, which may serve the heap";
    for (size_t i = 0; i < stopped->threads.count; i++) {
        const struct stopped_thread *thread = &stopped->threads.items[i];
        uintptr_t distance = thread->thread_pointer - arch_thread_pointer();
        visit_around((uintptr_t)thread->context, visit, argument);
        visit_around(thread->thread_pointer, visit, argument);
        visit_around((uintptr_t)&errno + distance, visit, argument);
        visit_around((uintptr_t)&lock_held_count + distance, visit, argument);
    }
    reason why = extents_each_restless(memory, visit, argument);
    size_t tables = handed_has(HANDED_SPLIT_DESCRIPTORS) ? stopped->threads.count : 1;
    for (size_t i = 0; !why && i < min_size(tables, stopped->threads.count); i++)
        if (may_have_ring(stopped->threads.items[i].tid))
            why = extents_kernel_writes;
    return why;
}
