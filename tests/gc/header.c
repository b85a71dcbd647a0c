/* The same features through tracegc.h, in a program that has nothing to do with libgc. */
#include "tests/gc/scenes.h"

static void trace_hidden(void *block, size_t bytes, struct tracegc_marker *marker)
{
    for (void **word = block; word < (void **)block + bytes / sizeof *word; word++)
        tracegc_mark_pointer(marker, flip(*word));
}

static void **volatile strong, **volatile weak;

NOINLINE static void make_targets(void)
{
    for (int i = 0; i < MANY; i++) {
        void *block = malloc(32);
        strong[i] = flip(block);
        REQUIRE(tracegc_register_weak(&weak[i], block) == 0 && weak[i] == block);
        REQUIRE(
            !tracegc_register_finalizer(block, count_finalizer, NULL, TRACEGC_FINALIZE_ORDERED));
    }
}

static int count_cleared(void)
{
    collect_cleanly();
    int cleared = 0;
    for (int i = 0; i < MANY; i++)
        cleared += !weak[i];
    return cleared;
}

static void header_offers_types_links_and_finalizers(void)
{
    int type = tracegc_define_type(trace_hidden);
    REQUIRE(!tracegc_malloc_typed(8, type + 1) && errno == EINVAL);
    strong = realloc(tracegc_malloc_typed(8, type), MANY * sizeof *strong);
    weak = realloc(tracegc_malloc_pointer_free(8), MANY * sizeof *weak);
    make_targets();
    REQUIRE(count_cleared() == 0 && tracegc_finalize() == 0);
    free(strong);
    REQUIRE(count_cleared() >= MOST && !finalized);
    REQUIRE(tracegc_finalize() >= MOST && finalized >= MOST);
}

static void free_drops_finalizers_and_links(void)
{
    strong = malloc(MANY * sizeof *strong);
    weak = tracegc_malloc_pointer_free(MANY * sizeof *weak);
    make_targets();
    free(weak);
    for (int i = 0; i < MANY; i++) {
        REQUIRE(tracegc_unregister_weak(&weak[i]) == -1);
        free(flip(strong[i]));
    }
    for (int i = 0; i < 2 * MANY; i++)
        opaque(malloc(32));
    collect_cleanly();
    REQUIRE(tracegc_finalize() == 0);
    REQUIRE(tracegc_register_finalizer(&finalized, count_finalizer, NULL, 0) == -1);
    REQUIRE(tracegc_register_weak((void **)((char *)strong + 1), strong) == -1);
}

NOINLINE static int resize_targets(size_t bytes)
{
    int moved = 0;
    for (int i = 0; i < MANY; i++) {
        void *hidden = flip(realloc(flip(strong[i]), bytes));
        moved += hidden != strong[i];
        strong[i] = hidden;
    }
    return moved;
}

/* The links lie at both ends of a block that is trimmed where it is. */
static void realloc_in_place_keeps_finalizers_and_links(void)
{
    void **table = tracegc_malloc_pointer_free(4 * MB);
    void **cut = opaque(table + 3 * MB / sizeof *table);
    strong = tracegc_malloc_typed(MANY * sizeof *strong, tracegc_define_type(trace_hidden));
    weak = table;
    make_targets();
    REQUIRE(tracegc_register_weak(cut, strong) == 0);
    REQUIRE(resize_targets(40) == 0 && realloc(table, MB) == weak);
    REQUIRE(tracegc_unregister_weak(cut) == -1);
    REQUIRE(count_cleared() == 0 && tracegc_finalize() == 0);
    free(strong);
    REQUIRE(count_cleared() >= MOST && tracegc_finalize() >= MOST);
}

static void realloc_that_moves_drops_finalizers_and_links(void)
{
    strong = tracegc_malloc_typed(MANY * sizeof *strong, tracegc_define_type(trace_hidden));
    void **old = weak = tracegc_malloc_pointer_free(MANY * sizeof *weak);
    make_targets();
    weak = realloc(weak, MB);
    for (int i = 0; i < MANY; i++)
        REQUIRE(tracegc_unregister_weak(&old[i]) == -1 &&
                tracegc_register_weak(&weak[i], flip(strong[i])) == 0);
    REQUIRE(resize_targets(4000) == MANY);
    REQUIRE(count_cleared() >= MOST);
    free(strong);
    collect_cleanly();
    REQUIRE(tracegc_finalize() == 0);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        SCENE(header_offers_types_links_and_finalizers),
        SCENE(free_drops_finalizers_and_links),
        SCENE(realloc_in_place_keeps_finalizers_and_links),
        SCENE(realloc_that_moves_drops_finalizers_and_links),
    };
    if (count > 1)
        return play_scene(scenes, COUNT(scenes), arguments);
    for (int i = 0; i < COUNT(scenes); i++)
        puts(scenes[i].name);
}
