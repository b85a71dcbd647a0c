#include "scan/kernel/handed.h"

#include "base/catalog.h"

/* A catalog never forgets, and timers are numbered ever upwards. So its records are places, which
 * one key after another may occupy: a key takes the first vacant one in its bucket. */
enum { BUCKETS = 1 << 16, MAJOR_BITS = 28, MAJOR_MASK = (1 << MAJOR_BITS) - 1 };

struct entry {
    uint32_t place[2];    /* the bucket, and the depth in it */
    _Atomic uint64_t key; /* zero while vacant */
    _Atomic uint64_t value;
};

static struct catalog entries;
static _Atomic uint32_t kinds_seen, kinds_lost, facts;
static _Atomic uint64_t unseen_signals;

static uint64_t make_key(enum handed_kind kind, uint32_t major, uint32_t minor)
{
    return ((uint64_t)kind << MAJOR_BITS | (major & MAJOR_MASK)) << 32 | minor;
}

/* The key's entry, or with `claims`, a vacant one that is now the key's. NULL if there is none. */
static struct entry *find(uint64_t key, bool claims)
{
    for (struct entry wanted = {.place = {(key + (key >> 32) * 40503) % BUCKETS}};;
         wanted.place[1]++) {
        catalog_id id = catalog_find(&entries, &wanted, sizeof wanted.place);
        if (!id &&
            (!claims || !(id = catalog_add(&entries, &wanted, sizeof wanted, sizeof wanted.place))))
            return NULL;
        struct entry *entry = catalog_at(&entries, id);
        uint64_t vacant = 0;
        if (claims ? atomic_compare_exchange_strong(&entry->key, &vacant, key) : entry->key == key)
            return entry;
    }
}

static uint64_t erase(struct entry *entry)
{
    uint64_t old = atomic_exchange(&entry->value, 0);
    atomic_store(&entry->key, 0);
    return old;
}

uint64_t handed_swap(enum handed_kind kind, uint32_t major, uint32_t minor, uint64_t value)
{
    uint64_t key = make_key(kind, major, minor);
    struct entry *entry = find(key, false);
    if (value <= UINT32_MAX)
        return entry ? erase(entry) : 0;
    if (!(atomic_load(&kinds_seen) >> kind & 1))
        atomic_fetch_or(&kinds_seen, 1U << kind);
    if (entry || (entry = find(key, true)))
        return atomic_exchange(&entry->value, value);
    atomic_fetch_or(&kinds_lost, 1U << kind);
    return 0;
}

uint64_t handed_get(enum handed_kind kind, uint32_t major, uint32_t minor)
{
    struct entry *entry = find(make_key(kind, major, minor), false);
    return entry ? atomic_load(&entry->value) : 0;
}

struct visitor {
    enum handed_kind kind;
    handed_fn *visit;
    void *argument;
};

static void visit_entry(void *argument, catalog_id id)
{
    const struct visitor *visitor = argument;
    struct entry *entry = catalog_at(&entries, id);
    uint64_t key = atomic_load(&entry->key) >> 32, value = atomic_load(&entry->value);
    /* An entry with no value belongs to a thread that was stopped halfway through it. */
    if (key >> MAJOR_BITS == visitor->kind && value &&
        !visitor->visit(visitor->argument, key & MAJOR_MASK, value))
        erase(entry);
}

bool handed_each(enum handed_kind kind, handed_fn *visit, void *argument)
{
    if (atomic_load(&kinds_seen) >> kind & 1)
        catalog_each(&entries, visit_entry, &(struct visitor){kind, visit, argument});
    return !(atomic_load(&kinds_lost) >> kind & 1);
}

void handed_add_unseen_signal(int signal)
{
    if (signal >= 1 && signal <= 64)
        atomic_fetch_or(&unseen_signals, (uint64_t)1 << (signal - 1));
}

uint64_t handed_unseen_signals(void)
{
    return atomic_load(&unseen_signals);
}

void handed_add(enum handed_fact fact)
{
    atomic_fetch_or(&facts, 1U << fact);
}

bool handed_has(enum handed_fact fact)
{
    return atomic_load(&facts) >> fact & 1;
}
