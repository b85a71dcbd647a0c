/* Blocks, kinds, roots and control. */
#include "tests/gc/scenes.h"

static const size_t sizes[] = {0, 1, 16, 100, 2047, 2048, 20000, 300000, 3 * MB};

static bool holds_only(const char *bytes, size_t count, char value)
{
    return !count || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static void blocks_are_zero_and_know_their_bounds(void)
{
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < COUNT(sizes); i++) {
            char *block = GC_malloc(sizes[i]);
            REQUIRE(holds_only(block, sizes[i], 0) && GC_size(block) > sizes[i]);
            REQUIRE(GC_base(block + sizes[i]) == block && GC_is_heap_ptr(block));
            memset(block, 1, sizes[i]);
            if (round % 2)
                GC_free(block);
        }
        GC_gcollect();
    }
    char *foreign = calloc(1, 16);
    REQUIRE(!GC_base(foreign) && !GC_base(&foreign) && !GC_is_heap_ptr(foreign));
    REQUIRE((uintptr_t)GC_memalign(256, 100) % 256 == 0);
    REQUIRE(strcmp(GC_strndup("abcdef", 3), "abc") == 0 && !GC_strdup(NULL));
}

static void realloc_keeps_contents_and_kind(void)
{
    char *block = NULL;
    for (int i = 1; i < COUNT(sizes); i++) {
        size_t old = sizes[i - 1];
        block = GC_realloc(block, sizes[i]);
        REQUIRE(holds_only(block, old, 7) && holds_only(block + old, sizes[i] - old, 0));
        memset(block, 7, sizes[i]);
    }
    REQUIRE(!GC_realloc(block, 0));
    void **atomic = GC_realloc(GC_malloc_atomic(8), MANY * sizeof *atomic);
    for (int i = 0; i < MANY; i++)
        atomic[i] = counted_block();
    REQUIRE(finalized_by_a_cycle() >= MOST);
    GC_reachable_here(atomic);
}

NOINLINE static void *fill(void **table)
{
    for (int i = 0; i < MANY; i++)
        table[i] = counted_block();
    return flip(table);
}

NOINLINE static void free_hidden(void *hidden)
{
    memset(flip(hidden), 0, MANY * sizeof(void *));
    GC_free(flip(hidden));
}

static void uncollectable_block_is_a_root_until_freed(void)
{
    void *hidden = fill(GC_realloc(GC_malloc_uncollectable(8), MANY * sizeof(void *)));
    REQUIRE(finalized_by_a_cycle() == 0);
    free_hidden(hidden);
    REQUIRE(finalized_by_a_cycle() >= MOST);
}

static void malloc_is_a_root_only_while_added(void)
{
    void **table = malloc(MANY * sizeof *table);
    GC_add_roots(table, table + MANY);
    fill(table);
    REQUIRE(finalized_by_a_cycle() == 0);
    GC_remove_roots(table, table + MANY);
    REQUIRE(finalized_by_a_cycle() >= MOST);
    GC_reachable_here(table);
}

static void excluded_global_is_no_root(void)
{
    static void *table[MANY];
    GC_exclude_static_roots(table, table + MANY);
    fill(table);
    REQUIRE(finalized_by_a_cycle() >= MOST);
}

static void malloc_is_not_reclaimed(void)
{
    void *hidden[MANY];
    for (int i = 0; i < MANY; i++)
        hidden[i] = flip(memset(malloc(48), 3, 48));
    finalized_by_a_cycle();
    for (int i = 0; i < MANY; i++) {
        REQUIRE(holds_only(flip(hidden[i]), 48, 3));
        free(flip(hidden[i]));
    }
}

static void *hidden_table;
static GC_push_other_roots_proc push_before;

static void push_table(void)
{
    if (hidden_table)
        GC_push_all(flip(hidden_table), (void **)flip(hidden_table) + MANY);
    push_before();
}

static void pushed_range_is_a_root(void)
{
    push_before = GC_get_push_other_roots();
    GC_set_push_other_roots(push_table);
    hidden_table = flip(calloc(MANY, sizeof(void *)));
    fill(flip(hidden_table));
    make_garbage(16 * MB);
    REQUIRE(finalized_by_a_cycle() == 0);
    hidden_table = NULL;
    REQUIRE(finalized_by_a_cycle() >= MOST);
}

static struct GC_ms_entry *mark_behind_malloc(GC_word *block, struct GC_ms_entry *top,
                                              struct GC_ms_entry *limit, GC_word argument)
{
    void **box = (void **)block[argument];
    return box ? GC_MARK_AND_PUSH(*box, top, limit, NULL) : top;
}

static int kind_of(GC_word descriptor)
{
    return (int)GC_new_kind(GC_new_free_list(), descriptor, 0, 1);
}

static void mark_procedure_finds_what_no_scan_would(void)
{
    static void **volatile holders[MANY];
    int kind = kind_of(GC_MAKE_PROC(GC_new_proc(mark_behind_malloc), 1));
    for (int i = 0; i < MANY; i++) {
        void **box = calloc(1, sizeof *box);
        holders[i] = GC_generic_malloc(16, kind);
        holders[i][1] = box;
        *box = counted_block();
    }
    make_garbage(16 * MB);
    REQUIRE(finalized_by_a_cycle() == 0 && GC_get_kind_and_size(holders[0], NULL) == kind);
    memset((void *)holders, 0, sizeof holders);
    REQUIRE(finalized_by_a_cycle() >= MOST);
}

static uintptr_t trial;

static void count_unless_stale(void *block, void *its_trial)
{
    (void)block;
    finalized += (uintptr_t)its_trial == trial;
}

/* Each holder has a pointer in word `kept`, and what only looks like one in the word after. */
static void require_layout(void **(*make)(void), size_t kept)
{
    static void **volatile holders[MANY];
    for (int i = 0; i < MANY; i++) {
        holders[i] = make();
        holders[i][kept] = GC_malloc(16);
        GC_register_finalizer(holders[i][kept], count_unless_stale, (void *)trial, NULL, NULL);
    }
    REQUIRE(finalized_by_a_cycle() == 0);
    for (int i = 0; i < MANY; i++) {
        holders[i][kept + 1] = holders[i][kept];
        holders[i][kept] = NULL;
    }
    REQUIRE(finalized_by_a_cycle() >= MOST);
    trial++;
}

static GC_descr descriptor;
static int kind;

static void **make_typed(void)
{
    return GC_malloc_explicitly_typed(80 * sizeof(void *), descriptor);
}

static void **make_array(void)
{
    return GC_calloc_explicitly_typed(10, 3 * sizeof(void *), descriptor);
}

static void **make_of_kind(void)
{
    GC_word *block = GC_generic_malloc(6 * sizeof(void *), kind);
    block[1] = descriptor;
    return (void **)block;
}

static void descriptors_say_which_words_count(void)
{
    descriptor = GC_make_descriptor((GC_word[]){0, 1 << 6}, 80);
    require_layout(make_typed, 70);
    descriptor = GC_make_descriptor((GC_word[]){2}, 3);
    require_layout(make_typed, 1);
    require_layout(make_array, 28);
    descriptor = (GC_word)1 << 60 | GC_DS_BITMAP;
    kind = kind_of(descriptor);
    require_layout(make_of_kind, 3);
    kind = kind_of(sizeof(void *) | GC_DS_PER_OBJECT);
    require_layout(make_of_kind, 3);
    kind = kind_of(4 * sizeof(void *) | GC_DS_LENGTH);
    require_layout(make_of_kind, 3);
}

static void inline_free_lists_outlast_cycles(void)
{
    static void *lists[GC_TINY_FREELISTS];
    void **list = NULL;
    for (uintptr_t i = 0; i < 200000; i++) {
        void **cell;
        GC_MALLOC_WORDS(cell, 4, lists);
        cell[0] = (void *)i;
        cell[1] = list;
        list = cell;
        make_garbage(64);
    }
    for (uintptr_t i = 200000; i-- > 0; list = list[1])
        REQUIRE(list[0] == (void *)i);
    for (char *block = GC_malloc_many(40); block; block = GC_NEXT(block))
        REQUIRE(GC_size(block) > 40 && holds_only(block + 8, 32, 0));
}

static int starts;

static void count_start(void)
{
    starts++;
}

static void disabling_holds_off_cycles(void)
{
    GC_set_start_callback(count_start);
    GC_disable();
    GC_word cycles = GC_get_gc_no(), total = GC_get_total_bytes();
    make_garbage(16 * MB);
    GC_gcollect();
    REQUIRE(GC_is_disabled() && GC_get_gc_no() == cycles && !starts);
    REQUIRE(GC_get_heap_size() >= 16 * MB && GC_get_total_bytes() - total >= 15 * MB);
    GC_enable();
    GC_gcollect();
    REQUIRE(GC_get_gc_no() == cycles + 1 && starts == 1 && GC_get_bytes_since_gc() < MB);
    REQUIRE(GC_get_heap_size() - GC_get_free_bytes() < 4 * MB);
}

static void expanded_heap_shows_as_free(void)
{
    GC_word before = GC_get_heap_size();
    REQUIRE(GC_expand_hp(64 * MB) && GC_get_heap_size() >= before + 64 * MB);
    GC_gcollect();
    REQUIRE(GC_get_free_bytes() >= 60 * MB);
}

static int warnings;

static void count_warning(char *format, GC_word word)
{
    (void)format, (void)word;
    warnings++;
}

static void *give_reserve(size_t bytes)
{
    (void)bytes;
    return &warnings;
}

static void full_heap_calls_the_hooks(void)
{
    static void *volatile held[32];
    GC_set_warn_proc(count_warning);
    GC_set_max_heap_size(16 * MB);
    for (int i = 0; i < 64; i++)
        REQUIRE(GC_malloc_atomic(MB));
    GC_set_oom_fn(give_reserve);
    int count = 0;
    while (count < COUNT(held) && (held[count] = opaque(GC_malloc_atomic(MB))) != &warnings)
        count++;
    REQUIRE(count > 8 && count <= 16 && warnings);
    REQUIRE(opaque(GC_malloc((size_t)opaque((void *)-1))) == &warnings);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        SCENE(blocks_are_zero_and_know_their_bounds),
        SCENE(realloc_keeps_contents_and_kind),
        SCENE(uncollectable_block_is_a_root_until_freed),
        SCENE(malloc_is_a_root_only_while_added),
        SCENE(excluded_global_is_no_root),
        SCENE(malloc_is_not_reclaimed),
        SCENE(pushed_range_is_a_root),
        SCENE(mark_procedure_finds_what_no_scan_would),
        SCENE(descriptors_say_which_words_count),
        SCENE(inline_free_lists_outlast_cycles),
        SCENE(disabling_holds_off_cycles),
        SCENE(expanded_heap_shows_as_free),
        SCENE(full_heap_calls_the_hooks),
    };
    (void)count;
    return play_or_list(scenes, COUNT(scenes), arguments);
}
