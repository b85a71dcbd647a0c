#include "runtime/bypass.h"

#include "base/elf.h"
#include "base/print.h"
#include "runtime/instance.h"
#include "runtime/next.h"

/* It may be a wrapper that calls ours. */
static bool is_another_allocator(void *(*allocate)(size_t))
{
    int saved_errno = errno;
    void *block = allocate(1);
    bool is_foreign = block && !range_holds(heap_range(&instance.heap), (uintptr_t)block);
    ((void (*)(void *))next_find_first("free"))(block);
    errno = saved_errno;
    return is_foreign;
}

void bypass_start(void)
{
    static char sentence[256];
    uintptr_t first = (uintptr_t)next_find_first("malloc");
    struct elf_object owner;
    if (!elf_object_at(first, &owner) || owner.map->l_ld == _DYNAMIC ||
        !is_another_allocator((void *(*)(size_t))first))
        return;
    const char *name = owner.map->l_name[0] ? owner.map->l_name : "the executable";
    print_format(sentence, sizeof sentence, "%.*s has a malloc of its own, whose blocks are unseen",
                 (int)sizeof sentence - 64, name);
    instance.subject.bypassed = sentence;
    if (instance.options.stats || instance.options.log.length)
        print_line("%s", sentence);
}
