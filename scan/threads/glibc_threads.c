#include "scan/threads/glibc_threads.h"

#include "base/array.h"
#include "base/os.h"
#include "scan/memory/copy.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/single_threaded.h>

enum { USED, USER, CACHE, LIST_COUNT, MOST_THREADS = 4 << 20, MOST_DESCRIPTOR_WORDS = 512 };

static struct {
    uintptr_t lists; /* the heads, side by side in _rtld_global; 0 if not understood */
    size_t descriptor_bytes, link_at, tid_at, start_routine_at;
    struct range code;
} glibc;

static ARRAY_OF(uintptr_t) left_by_fork;
static bool lost_track_of_fork;

/* Each is {size in bits, count, offset}. */
static size_t offset_named(const char *name)
{
    const uint32_t *descriptor = dlsym(RTLD_DEFAULT, name);
    return descriptor ? descriptor[2] : 0;
}

void glibc_threads_init(void)
{
    struct dl_find_object libc;
    if (_dl_find_object((void *)gnu_get_libc_version(), &libc) == 0)
        glibc.code = (struct range){(uintptr_t)libc.dlfo_map_start, (uintptr_t)libc.dlfo_map_end};

    const uint32_t *bytes = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    const char *loader = dlsym(RTLD_DEFAULT, "_rtld_global");
    size_t used_at = offset_named("_thread_db_rtld_global__dl_stack_used");
    size_t user_at = offset_named("_thread_db_rtld_global__dl_stack_user");
    size_t priority_at = offset_named("_thread_db_pthread_schedparam_sched_priority");
    glibc.link_at = offset_named("_thread_db_pthread_list");
    glibc.tid_at = offset_named("_thread_db_pthread_tid");
    glibc.start_routine_at = offset_named("_thread_db_pthread_start_routine");
    if (!bytes || !loader || !used_at || !glibc.tid_at || user_at != used_at + 2 * sizeof(void *) ||
        priority_at + sizeof(void *) != glibc.start_routine_at ||
        *bytes > MOST_DESCRIPTOR_WORDS * sizeof(void *)) {
        dlerror();
        return;
    }
    glibc.descriptor_bytes = *bytes;
    glibc.lists = (uintptr_t)loader + used_at;
}

bool glibc_holds_code(uintptr_t address)
{
    return range_holds(glibc.code, address);
}

static uintptr_t head_of(size_t list)
{
    return glibc.lists + list * 2 * sizeof(void *);
}

/* No descriptor names the stack block. It is the pair of words that gives whole pages around the
 * descriptor, followed by the size of its guard. */
static struct range find_stack(uintptr_t descriptor, const uintptr_t *words)
{
    size_t page = os_page_bytes();
    for (size_t i = glibc.start_routine_at / sizeof *words;
         i + 3 <= glibc.descriptor_bytes / sizeof *words; i++) {
        struct range block = {words[i], words[i] + words[i + 1]};
        if (block.start && block.start % page == 0 && words[i + 2] % page == 0 &&
            block.start < descriptor && descriptor + glibc.descriptor_bytes <= block.end &&
            words[i + 2] < descriptor - block.start && block.end - descriptor < 64 * MIB)
            return block;
    }
    return (struct range){0};
}

static bool was_left_by_fork(uintptr_t descriptor)
{
    for (size_t i = 0; i < left_by_fork.count; i++)
        if (left_by_fork.items[i] == descriptor)
            return true;
    return lost_track_of_fork;
}

static bool each_in_list(size_t list, void (*visit)(void *, const struct glibc_thread *),
                         void *argument)
{
    uintptr_t words[MOST_DESCRIPTOR_WORDS], link = *(const volatile uintptr_t *)head_of(list);
    for (size_t count = 0; link != head_of(list); count++) {
        uintptr_t descriptor = link - glibc.link_at;
        if (count == MOST_THREADS || link - glibc.lists < head_of(LIST_COUNT) - glibc.lists ||
            copy_from(words, descriptor, glibc.descriptor_bytes) != glibc.descriptor_bytes)
            return false;
        uintptr_t routine = descriptor + glibc.start_routine_at;
        struct glibc_thread thread = {
            .cached = list == CACHE,
            /* On some CPUs the control block, with its pointer to the dtv, comes after. */
            .descriptor = {descriptor, descriptor + glibc.descriptor_bytes + 2 * sizeof(void *)},
            .stack = list == USER ? (struct range){0} : find_stack(descriptor, words),
            .spent = {routine - 2 * sizeof(void *), routine + 2 * sizeof(void *)},
        };
        memcpy(&thread.tid, (char *)words + glibc.tid_at, sizeof thread.tid);
        thread.tid = thread.tid < 0 ? 0 : thread.tid;
        if (list != CACHE || !was_left_by_fork(descriptor))
            visit(argument, &thread);
        link = words[glibc.link_at / sizeof *words];
    }
    return true;
}

bool glibc_threads_each(void (*visit)(void *, const struct glibc_thread *), void *argument)
{
    if (!glibc.lists || !each_in_list(USED, visit, argument) ||
        !each_in_list(USER, visit, argument))
        return false;
    each_in_list(CACHE, visit, argument);
    return true;
}

void glibc_threads_after_fork(void)
{
    if (!glibc.lists || __libc_single_threaded)
        return;
    left_by_fork.count = 0;
    for (uintptr_t link = *(uintptr_t *)head_of(CACHE);
         link != head_of(CACHE) && !lost_track_of_fork; link = *(uintptr_t *)link)
        lost_track_of_fork =
            !os_is_readable(link) || !array_push(&left_by_fork, link - glibc.link_at);
}
