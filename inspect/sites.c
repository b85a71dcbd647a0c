/* A record is as much of a struct stack as is in use, which is its key, and then a struct site. */
#include "inspect/sites.h"

#include "base/catalog.h"

#include <string.h>

/* Recursion can make a new stack for every block. Short ones are bounded by the program's size. */
#define FULL_STACKS_BYTES (256 * MIB)
enum { SHORT_STACK_FRAMES = 8 };

static struct catalog sites;
static struct site unknown_site;

static size_t stack_bytes(size_t frame_count)
{
    return offsetof(struct stack, frames) + frame_count * sizeof(uint32_t);
}

static site_id add_new(const struct stack *stack)
{
    size_t bytes = stack_bytes(stack->count);
    site_id id = catalog_draft(&sites, align_up(bytes, sizeof(uint64_t)) + sizeof(struct site));
    if (!id)
        return 0;
    memcpy(catalog_at(&sites, id), stack, bytes);
    sites_at(id)->in_loader = range_holds(modules_loader_range(), sites_frame(id, 0)->address);
    return catalog_publish(&sites, id, bytes);
}

site_id sites_add(struct stack *stack)
{
    if (!stack->count)
        return 0;
    site_id id = catalog_find(&sites, stack, stack_bytes(stack->count));
    if (!id && stack->count > SHORT_STACK_FRAMES && catalog_bytes(&sites) > FULL_STACKS_BYTES) {
        stack->count = SHORT_STACK_FRAMES;
        id = catalog_find(&sites, stack, stack_bytes(stack->count));
    }
    return id ? id : add_new(stack);
}

size_t sites_frame_count(site_id id)
{
    return id ? *(const uint32_t *)catalog_at(&sites, id) : 0;
}

struct site *sites_at(site_id id)
{
    if (!id)
        return &unknown_site;
    return (struct site *)((char *)catalog_at(&sites, id) +
                           align_up(stack_bytes(sites_frame_count(id)), sizeof(uint64_t)));
}

const struct unwind_rule *sites_frame(site_id id, size_t index)
{
    const struct stack *stack = catalog_at(&sites, id);
    return unwind_rules_by_id(stack->frames[index]);
}

void sites_each(void (*visit)(void *argument, site_id id), void *argument)
{
    catalog_each(&sites, visit, argument);
}
