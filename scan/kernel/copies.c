#include "scan/kernel/copies.h"

#include <string.h>

#define KEPT_BYTES (256 * KIB)

void kernel_copies_fail(struct kernel_copies *copies, reason why)
{
    if (!copies->failure)
        copies->failure = why;
}

char *kernel_copies_reserve(struct kernel_copies *copies, size_t bytes)
{
    if (array_reserve(&copies->list, 1) && array_reserve(&copies->bytes, bytes + sizeof(uint64_t)))
        return copies->bytes.items + copies->bytes.count;
    kernel_copies_fail(copies, "no memory to copy what the kernel holds");
    return NULL;
}

void kernel_copies_commit(struct kernel_copies *copies, size_t bytes, const char *name)
{
    size_t start = copies->bytes.count, end = start + align_up(bytes, sizeof(uint64_t));
    memset(copies->bytes.items + start + bytes, 0, end - start - bytes);
    copies->bytes.count = end;
    if (copies->list.count && copies->list.items[copies->list.count - 1].name == name)
        copies->list.items[copies->list.count - 1].end = end;
    else if (bytes)
        copies->list.items[copies->list.count++] = (struct kernel_copy){start, end, name};
}

void kernel_copies_add_word(struct kernel_copies *copies, uint64_t word, const char *name)
{
    char *room = kernel_copies_reserve(copies, sizeof word);
    if (!room)
        return;
    memcpy(room, &word, sizeof word);
    kernel_copies_commit(copies, sizeof word, name);
}

reason kernel_copies_drain(struct kernel_copies *copies, root_fn *visit, void *argument)
{
    reason failure = copies->failure;
    uintptr_t base = (uintptr_t)copies->bytes.items;
    for (size_t i = 0; !failure && i < copies->list.count; i++) {
        const struct kernel_copy *copy = &copies->list.items[i];
        visit(argument, &(struct root){.range = {base + copy->start, base + copy->end},
                                       .kind = ROOT_KERNEL,
                                       .is_copy = true,
                                       .name = copy->name});
    }
    if (copies->bytes.capacity > KEPT_BYTES)
        array_release(&copies->bytes);
    copies->bytes.count = copies->list.count = 0;
    copies->failure = NULL;
    return failure;
}
