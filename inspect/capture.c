/* A walk depends only on where it starts and on the words that it reads. A trail lists those words,
 * so a stack that still holds them all is the same stack.
 *
 * Trails are found by the caller's pc and sp. Where one turns out to be another stack's, the first
 * word that differs is mixed into the hash, which leads to the next trail to try. Programs repeat
 * themselves, so the trail that last came after this one is fetched ahead, and tried before all. */
#include "inspect/capture.h"

#include "base/catalog.h"
#include "base/os.h"
#include "base/own.h"

#include "scan/unwind/cursor.h"

#define TRAILS_BYTES (64 * MIB)
enum { INDEX_BITS = 17, MOST_TRIES = 8, FETCHED_BYTES = 256, MOST_STEPS = 2 * SNAPSHOT_MAX_FRAMES };

struct print {
    const uintptr_t *address;
    uintptr_t word;
};

struct trail {
    struct caller caller; /* fp is 0 if the walk did not use it */
    site_id site;
    uint32_t generation;
    size_t count;
    struct trail *_Atomic next;
    struct print prints[];
};

struct walk {
    struct stack stack;
    struct trail *trail; /* NULL while the prints are only counted */
    size_t print_count, print_capacity;
    bool repeatable; /* the prints are all that the walk depended on */
};

static struct catalog trails;
static struct trail *_Atomic *_Atomic trail_index;
/* Trails of an earlier generation may lead through code that is gone. */
static _Atomic uint32_t generation;

/* The part of the thread's stack that earlier walks have shown to be readable. */
static THREAD_LOCAL struct range own_stack;
static THREAD_LOCAL struct trail *last_trail;

static void add_print(struct walk *walk, uintptr_t address)
{
    const uintptr_t *word = (const uintptr_t *)address;
    if (walk->trail && walk->print_count < walk->print_capacity)
        walk->trail->prints[walk->print_count] = (struct print){word, *word};
    walk->print_count++;
}

static bool uses_fp(const struct unwind_rule *rule)
{
    return rule->base != UNWIND_FROM_SP || rule->return_place == UNWIND_AT_FP ||
           rule->fp_place == UNWIND_AT_FP;
}

/* Most frames use fp for data, which must stay out of the trail. `fp_source` is where it was last
 * read, or 0 while it is still the caller's. */
static void add_fp_prints(struct walk *walk, const struct unwind_rule *rule, uintptr_t fp,
                          uintptr_t fp_source)
{
    if (fp_source)
        add_print(walk, fp_source);
    else if (walk->trail)
        walk->trail->caller.fp = fp;
    if (rule->base == UNWIND_SAVED)
        add_print(walk, fp + (uintptr_t)rule->base_offset);
}

/* The entry to a coroutine may take a word beyond its stack for a return address, and that page may
 * be gone when the trail is next followed. */
static bool is_safe_to_reread(const struct unwind_cursor *cursor, uintptr_t previous_sp)
{
    return (cursor->pc_source ^ (previous_sp - 1)) < os_page_bytes() || modules_at(cursor->pc);
}

static void walk_stack(const struct caller *caller, struct walk *walk)
{
    const struct module *library = modules_at((uintptr_t)&trails);
    struct unwind_cursor cursor = {
        .pc = caller->pc & UNWIND_CODE_ADDRESS_MASK, .sp = caller->sp, .fp = caller->fp};
    if (range_holds(own_stack, caller->sp))
        cursor.readable = own_stack;
    walk->stack.count = walk->print_count = 0;
    walk->repeatable = true;

    const struct unwind_rule *rule;
    uintptr_t fp_source = 0;
    for (int steps = 0; (rule = unwind_cursor_rule(&cursor)) && steps < MOST_STEPS; steps++) {
        if (rule->module != library)
            walk->stack.frames[walk->stack.count++] = rule->id;
        if (walk->stack.count == SNAPSHOT_MAX_FRAMES || rule->base <= UNWIND_OUTERMOST)
            break;
        uintptr_t sp = cursor.sp, fp = cursor.fp;
        if (!unwind_cursor_step(&cursor, rule))
            break;
        walk->repeatable &= rule->base != UNWIND_SIGNAL;
        if (!walk->repeatable)
            continue;
        if (uses_fp(rule))
            add_fp_prints(walk, rule, fp, fp_source);
        if (!walk->trail || is_safe_to_reread(&cursor, sp))
            add_print(walk, cursor.pc_source);
        fp_source = cursor.fp_source ? cursor.fp_source : fp_source;
    }
    walk->repeatable &= rule != NULL;
    if (walk->repeatable && rule->base == UNWIND_OUTERMOST && !range_holds(own_stack, caller->sp))
        own_stack = (struct range){caller->sp, cursor.sp};
}

site_id capture_site(const struct caller *caller)
{
    struct walk walk;
    walk.trail = NULL;
    walk.print_capacity = 0;
    walk_stack(caller, &walk);
    return sites_add(&walk.stack);
}

static NOINLINE site_id capture_trail(const struct caller *caller, struct trail *_Atomic *vacancy)
{
    uint32_t now = atomic_load(&generation);
    struct walk walk;
    walk.trail = NULL;
    walk.print_capacity = 0;
    walk_stack(caller, &walk);
    site_id site = sites_add(&walk.stack);
    if (!site || !walk.repeatable || catalog_bytes(&trails) > TRAILS_BYTES)
        return site;
    catalog_id id =
        catalog_draft(&trails, sizeof *walk.trail + walk.print_count * sizeof(struct print));
    if (!id)
        return site;

    walk.trail = catalog_at(&trails, id);
    *walk.trail = (struct trail){{caller->pc, caller->sp, 0}, site, now, 0, NULL};
    walk.print_capacity = walk.print_count;
    walk_stack(caller, &walk);
    walk.trail->count = walk.print_count;
    if (walk.repeatable && walk.print_count <= walk.print_capacity)
        atomic_store_explicit(vacancy, walk.trail, memory_order_release);
    return site;
}

static NOINLINE site_id capture_first(const struct caller *caller)
{
    struct trail *_Atomic *none = NULL, *_Atomic *index = own_map(sizeof *index << INDEX_BITS);
    if (!atomic_compare_exchange_strong(&trail_index, &none, index))
        own_unmap((void *)index);
    return capture_site(caller);
}

static ALWAYS_INLINE bool is_current(const struct trail *trail)
{
    return trail && trail->generation == atomic_load_explicit(&generation, memory_order_relaxed);
}

/* Whether the stack is the trail's. If not, what differs is added to the hash. */
static ALWAYS_INLINE bool follow(const struct trail *trail, const struct caller *caller,
                                 uint64_t *hash)
{
    if (UNLIKELY(trail->caller.pc != caller->pc || trail->caller.sp != caller->sp))
        return false;
    if (trail->caller.fp && trail->caller.fp != caller->fp) {
        *hash += caller->fp;
        return false;
    }
    /* In order, so that a word is read only if the walk itself would read it. */
    for (const struct print *print = trail->prints, *end = print + trail->count; print < end;
         print++)
        if (UNLIKELY(*print->address != print->word)) {
            *hash += *print->address + ((uintptr_t)print->address << 20);
            return false;
        }
    return true;
}

static ALWAYS_INLINE site_id arrive(struct trail *trail)
{
    const char *next = (const char *)atomic_load_explicit(&trail->next, memory_order_relaxed);
    for (size_t at = 0; next && at < FETCHED_BYTES; at += 64)
        __builtin_prefetch(next + at);
    last_trail = trail;
    return trail->site;
}

static NOINLINE site_id capture_by_index(const struct caller *caller)
{
    struct trail *_Atomic *index = atomic_load_explicit(&trail_index, memory_order_acquire);
    if (UNLIKELY(!index))
        return capture_first(caller);
    uint64_t hash = caller->pc ^ caller->sp << 20;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
        struct trail *_Atomic *entry = &index[hash >> (64 - INDEX_BITS)];
        struct trail *trail = atomic_load_explicit(entry, memory_order_acquire);
        if (UNLIKELY(!is_current(trail)))
            return capture_trail(caller, entry);
        if (follow(trail, caller, &hash)) {
            if (last_trail)
                atomic_store_explicit(&last_trail->next, trail, memory_order_release);
            return arrive(trail);
        }
    }
    return capture_site(caller);
}

site_id capture_site_often(const struct caller *caller)
{
    struct trail *next =
        last_trail ? atomic_load_explicit(&last_trail->next, memory_order_acquire) : NULL;
    return LIKELY(is_current(next) && follow(next, caller, &(uint64_t){0}))
               ? arrive(next)
               : capture_by_index(caller);
}

bool capture_is_on_stack(uintptr_t address)
{
    return range_holds(own_stack, address);
}

void capture_forget_trails(void)
{
    atomic_fetch_add(&generation, 1);
}
