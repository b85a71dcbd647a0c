#include "scan/threads/glibc_threads.h"

#include "base/array.h"
#include "base/elf.h"
#include "base/glibc.h"
#include "base/os.h"
#include "scan/memory/copy.h"
#include "scan/threads/glibc_layout.h"

#include <gnu/libc-version.h>
#include <string.h>

enum { MOST_THREADS = 4 << 20 };

static struct glibc_layout glibc;
static struct range libc_code;
static ARRAY_OF(uintptr_t) left_by_fork;
static bool lost_track_of_fork;

void glibc_threads_init(void)
{
    glibc = glibc_layout_find();
    struct elf_object libc;
    if (elf_object_at((uintptr_t)gnu_get_libc_version(), &libc))
        libc_code = elf_extent(&libc, PT_LOAD);
}

bool glibc_holds_code(uintptr_t address)
{
    return range_holds(libc_code, address) || range_holds(glibc.libpthread, address);
}

static bool is_head(uintptr_t link)
{
    return link == glibc.heads[GLIBC_USED] || link == glibc.heads[GLIBC_USER] ||
           link == glibc.heads[GLIBC_CACHE];
}

static bool may_be_cache(enum glibc_list list)
{
    return list == GLIBC_CACHE || (list == GLIBC_USED && !glibc.start_routine_at);
}

/* No descriptor names the stack block. It is the pair of words that gives whole pages around the
 * descriptor, followed by the size of its guard. */
static struct range find_stack(uintptr_t descriptor, const uintptr_t *words)
{
    size_t page = os_page_bytes();
    for (size_t i = max_size(glibc.start_routine_at, glibc.tid_at) / sizeof *words;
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

static bool each_in_list(enum glibc_list list, void (*visit)(void *, const struct glibc_thread *),
                         void *argument)
{
    uintptr_t words[GLIBC_MOST_DESCRIPTOR_WORDS],
        link = *(const volatile uintptr_t *)glibc.heads[list];
    for (size_t count = 0; link != glibc.heads[list]; count++) {
        uintptr_t descriptor = link - glibc.link_at;
        if (count == MOST_THREADS || is_head(link) ||
            copy_from(words, descriptor, glibc.descriptor_bytes) != glibc.descriptor_bytes)
            return false;
        uintptr_t routine = descriptor + glibc.start_routine_at;
        struct glibc_thread thread = {
            .cached = list == GLIBC_CACHE && glibc.start_routine_at,
            /* On some CPUs the control block, with its pointer to the dtv, comes after. */
            .descriptor = {descriptor, descriptor + glibc.descriptor_bytes + 2 * sizeof(void *)},
            .stack = list == GLIBC_USER ? (struct range){0} : find_stack(descriptor, words),
            .spent = {routine - 2 * sizeof(void *), routine + 2 * sizeof(void *)},
        };
        memcpy(&thread.tid, (char *)words + glibc.tid_at, sizeof thread.tid);
        thread.tid = thread.tid < 0 ? 0 : thread.tid;
        if (thread.tid || !may_be_cache(list) || !was_left_by_fork(descriptor))
            visit(argument, &thread);
        link = words[glibc.link_at / sizeof *words];
    }
    return true;
}

bool glibc_threads_each(void (*visit)(void *, const struct glibc_thread *), void *argument)
{
    if (!glibc.heads[GLIBC_USED] || !each_in_list(GLIBC_USED, visit, argument) ||
        !each_in_list(GLIBC_USER, visit, argument))
        return false;
    return each_in_list(GLIBC_CACHE, visit, argument) || glibc.start_routine_at;
}

void glibc_threads_after_fork(void)
{
    if (!glibc.heads[GLIBC_USED] || glibc_is_single_threaded())
        return;
    left_by_fork.count = 0;
    for (enum glibc_list list = 0; list < GLIBC_LISTS; list++)
        for (uintptr_t link = *(uintptr_t *)glibc.heads[list];
             may_be_cache(list) && !is_head(link) && !lost_track_of_fork; link = *(uintptr_t *)link)
            lost_track_of_fork =
                !os_is_readable(link) || !array_push(&left_by_fork, link - glibc.link_at);
}
