/* Finalizers and disappearing links. */
#include "collector/finalizers.h"
#include "collector/weak_links.h"
#include "gc/interface.h"

static void register_finalizer(void *block, struct finalizer finalizer, finalizer_fn **old_run,
                               void **old_data)
{
    struct slot slot;
    if (!gc_find_block(block, &slot) || slot.start != (uintptr_t)block) {
        finalizer = (struct finalizer){0};
    } else if (!finalizer_swap(gc_collector(), &slot, &finalizer)) {
        gc_warn("GC Warning: no memory is left for the finalizer of %#lx\n", slot.start);
        return;
    }
    if (old_run)
        *old_run = finalizer.run;
    if (old_data)
        *old_data = finalizer.data;
}

#define REGISTER_FINALIZER(suffix, order) \
    EXPORT void GC_register_finalizer##suffix(void *block, finalizer_fn *run, void *data, \
                                              finalizer_fn **old_run, void **old_data) \
    { \
        register_finalizer(block, (struct finalizer){run, data, order}, old_run, old_data); \
    } \
    ALSO(GC_debug_register_finalizer##suffix, GC_register_finalizer##suffix)

REGISTER_FINALIZER(, FINALIZE_ORDERED);
REGISTER_FINALIZER(_ignore_self, FINALIZE_IGNORING_SELF);
REGISTER_FINALIZER(_no_order, FINALIZE_UNORDERED);
REGISTER_FINALIZER(_unreachable, FINALIZE_LAST);

EXPORT int GC_should_invoke_finalizers(void)
{
    return gc_collector()->has_due;
}

EXPORT int GC_invoke_finalizers(void)
{
    return (int)finalizers_run(gc_collector());
}

static int status_of(enum link_result result)
{
    static const int statuses[] = {
        [LINK_DONE] = GC_SUCCESS,
        [LINK_EXISTED] = GC_DUPLICATE,
        [LINK_NO_MEMORY] = GC_NO_MEMORY,
        [LINK_NOT_FOUND] = GC_NOT_FOUND,
    };
    return statuses[result];
}

static void **checked(void **link)
{
    if (!weak_link_is_aligned(link))
        check_fail("the disappearing link at %p is not an aligned word", (void *)link);
    return link;
}

#define LINK_FUNCTIONS(add, move, remove, length) \
    EXPORT int add(void **link, const void *target) \
    { \
        return status_of(weak_link_add(gc_collector(), checked(link), length, (uintptr_t)target)); \
    } \
    EXPORT int move(void **link, void **new_link) \
    { \
        return weak_link_is_aligned(link) \
                   ? status_of(weak_link_move(gc_collector(), link, length, checked(new_link))) \
                   : GC_NOT_FOUND; \
    } \
    EXPORT int remove(void **link) \
    { \
        return weak_link_is_aligned(link) && \
               weak_link_remove(gc_collector(), link, length) == LINK_DONE; \
    }

LINK_FUNCTIONS(GC_general_register_disappearing_link, GC_move_disappearing_link,
               GC_unregister_disappearing_link, LINK_SHORT)
LINK_FUNCTIONS(GC_register_long_link, GC_move_long_link, GC_unregister_long_link, LINK_LONG)

/* The link is cleared when the block that holds it is unreachable. */
EXPORT int GC_register_disappearing_link(void **link)
{
    struct slot holder;
    if (!gc_find_block(link, &holder))
        check_fail("GC_register_disappearing_link(%p): it is in no block", (void *)link);
    return GC_general_register_disappearing_link(link, (void *)holder.start);
}
