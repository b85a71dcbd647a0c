#include "inspect/losses.h"

#include "inspect/classifier.h"

#include <string.h>

/* Classifying earns a share of the time. A site that has never been seen may borrow from a fund.
 * Whatever the time, one block in CLASSIFIED_SHARE of each class that matters is classified. But
 * the sweep waits meanwhile and the heap grows, so with much garbage in one cycle that holds only
 * for the first time. */
enum { TIME_SHARE = 250, CLASSIFIED_SHARE = 16, MATTERING_SHARE = 256 };
#define MOST_FORCED_BYTES (32 * MIB)
#define FIRST_ALLOWANCE_NS (2 * MS_NS)
#define LOAN_NS (25 * MS_NS)
#define FUND_NS (100 * MS_NS)

/* A class's garbage is shared out in batches with this many samples, over as many cycles as that
 * takes. No sample counts for more than HEAVIEST_SHARE allows: one from a time of sparse sampling
 * would otherwise give much of a batch to a site by chance. */
enum { BATCH_SAMPLES = 64, HEAVIEST_SHARE = 128 };

/* With this many samples, a site that lost a twentieth has an error of about 5%. */
enum { WANTED_SAMPLES = 8192 };
#define LEAST_FOCUS_BYTES (256 * KIB)

/* What one sample adds to a site's estimate. */
struct charge {
    struct loss *loss;
    uint64_t slot_bytes, weight_bytes;
    struct garbage estimate;
};

static struct size_losses {
    struct garbage all, indirect; /* ever */
    uint64_t classified_blocks;
    struct garbage last_all, last_indirect; /* in the latest cycle that was classified */
    uint64_t batch_bytes;
    size_t batch_count;
} classes[SAMPLE_CLASS_COUNT];

/* The charges of the batches that are not full, which the next cycle revises. */
static struct charge batches[SAMPLE_CLASS_COUNT][BATCH_SAMPLES];
static struct garbage sampled[LOSS_KIND_COUNT];

static struct {
    uint64_t last_ns;   /* when the last attempt ended */
    uint64_t needed_ns; /* what the next is expected to take */
    uint64_t borrowed_ns;
} budget;

/* One cycle's. */
struct census {
    struct {
        struct garbage lost;
        uint64_t samples, weight_bytes; /* these two with those of the batch */
        uint64_t rest_bytes;            /* of a block, carried from one estimate to the next */
    } classes[SAMPLE_CLASS_COUNT];
    struct garbage lost;
    bool has_new_site, is_classified;
    struct classifier classifier;
};

static void clear_site(void *unused, site_id id)
{
    (void)unused;
    struct site *site = sites_at(id);
    memset(site->reclaimed, 0, sizeof site->reclaimed);
    memset(site->classified, 0, sizeof site->classified);
}

/* The child of a fork counts from zero, as its statistics do. The fork itself is spared the work.
 */
static void drop_inherited_totals(void)
{
    static uint8_t forks;
    if (forks == inspect_forks)
        return;
    forks = inspect_forks;
    memset(classes, 0, sizeof classes);
    memset(sampled, 0, sizeof sampled);
    sites_each(clear_site, NULL);
}

static void add_garbage(struct garbage *total, struct garbage more)
{
    total->blocks += more.blocks;
    total->bytes += more.bytes;
}

static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

static void count_garbage(struct census *census, const struct marks *marks)
{
    for (size_t chunk = 1; chunk < marks_chunk_count(marks); chunk++) {
        const struct mark_entry *entry = &marks->entries[chunk];
        const _Atomic uint8_t *span_marks = entry_marks(marks, entry);
        if (entry->first_chunk != chunk || !marks_any_white(span_marks, entry_slot_count(entry)))
            continue;
        uint64_t blocks = 0, slot_bytes = entry_slot_bytes(entry);
        for (size_t first = 0, slots = entry_slot_count(entry); first < slots; first += 8)
            blocks += (eight_load(span_marks + first) & EACH_BYTE(MARK_WHITE)) * EACH_BYTE(1) >> 56;
        struct garbage lost = {blocks, blocks * slot_bytes};
        add_garbage(&census->classes[garbage_class_of(slot_bytes)].lost, lost);
        add_garbage(&census->lost, lost);
    }
}

static uint64_t weight_in_batch(const struct charge *charge)
{
    uint64_t heaviest = classes[garbage_class_of(charge->slot_bytes)].batch_bytes / HEAVIEST_SHARE;
    return max_size(min_size(charge->weight_bytes, heaviest), charge->slot_bytes);
}

static void weigh(struct census *census, const struct charge *charge)
{
    unsigned class = garbage_class_of(charge->slot_bytes);
    census->classes[class].samples++;
    census->classes[class].weight_bytes += weight_in_batch(charge);
}

static void survey_sample(void *argument, const struct slot *slot)
{
    struct census *census = argument;
    lock_acquire(&inspect_lock);
    struct sample sample = samples_get(slot);
    lock_release(&inspect_lock);
    const struct site *site = sites_at(sample.site);
    if (!sample.site)
        return;
    weigh(census, &(struct charge){NULL, slot->bytes, sample_bytes(sample, slot), {0}});
    census->has_new_site |= !site->classified[LOSS_DIRECT] && !site->classified[LOSS_INDIRECT];
}

static bool must_classify(const struct census *census)
{
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++) {
        struct garbage lost = census->classes[i].lost;
        if ((lost.blocks * MATTERING_SHARE > census->lost.blocks ||
             lost.bytes * MATTERING_SHARE > census->lost.bytes) &&
            classes[i].classified_blocks * CLASSIFIED_SHARE < classes[i].all.blocks &&
            (!classes[i].classified_blocks || census->lost.bytes <= MOST_FORCED_BYTES))
            return true;
    }
    return false;
}

static bool classify(struct census *census, struct collector *collector)
{
    uint64_t start_ns = os_now_ns();
    uint64_t earned_ns = budget.last_ns ? (start_ns - budget.last_ns) / TIME_SHARE : 0;
    /* A program that was written for a collector means to lose its garbage. */
    bool is_leak = !collector->heap->types.malloc_is_manual;
    bool must = is_leak && must_classify(census),
         borrows = is_leak && census->has_new_site && budget.borrowed_ns < FUND_NS;
    if (!must && !borrows && earned_ns < max_size(budget.needed_ns, FIRST_ALLOWANCE_NS))
        return false;
    uint64_t deadline_ns = must ? OS_NO_DEADLINE : start_ns + earned_ns + (borrows ? LOAN_NS : 0);
    bool done = classifier_run(&census->classifier, collector, deadline_ns);

    budget.last_ns = os_now_ns();
    uint64_t spent_ns = budget.last_ns - start_ns;
    budget.needed_ns = done ? spent_ns + spent_ns / 4 : 2 * spent_ns;
    budget.borrowed_ns += size_beyond(spent_ns, earned_ns);
    return done;
}

static void count_indirect(struct size_losses *class, struct garbage lost,
                           const struct garbage *indirect)
{
    if (indirect) {
        class->classified_blocks += lost.blocks;
        class->last_all = lost;
        class->last_indirect = *indirect;
    }
    class->indirect.blocks +=
        scale(lost.blocks, class->last_indirect.blocks, class->last_all.blocks);
    class->indirect.bytes += scale(lost.bytes, class->last_indirect.bytes, class->last_all.bytes);
}

/* The kind that keeps the site's blocks nearest to the proportion that was seen. A site that was
 * never classified is taken to be like most of its class. */
static enum loss_kind guess_kind(const struct site *site, const struct size_losses *class)
{
    if (!site->classified[LOSS_DIRECT] && !site->classified[LOSS_INDIRECT])
        return 2 * class->last_indirect.blocks > class->last_all.blocks ? LOSS_INDIRECT
                                                                        : LOSS_DIRECT;
    uint64_t direct = 2 * site->reclaimed[LOSS_DIRECT].blocks + 1,
             indirect = 2 * site->reclaimed[LOSS_INDIRECT].blocks + 1;
    return indirect * site->classified[LOSS_DIRECT] < direct * site->classified[LOSS_INDIRECT]
               ? LOSS_INDIRECT
               : LOSS_DIRECT;
}

/* Replaces what the charge has added so far with its share of the batch. */
static void revise(struct census *census, struct charge *charge)
{
    unsigned class = garbage_class_of(charge->slot_bytes);
    uint64_t bytes = scale(classes[class].batch_bytes, weight_in_batch(charge),
                           census->classes[class].weight_bytes);
    uint64_t *rest = &census->classes[class].rest_bytes,
             blocks = (*rest + bytes) / charge->slot_bytes;
    *rest = (*rest + bytes) % charge->slot_bytes;
    charge->loss->estimated_bytes += bytes - charge->estimate.bytes;
    charge->loss->estimated_blocks += blocks - charge->estimate.blocks;
    charge->estimate = (struct garbage){blocks, bytes};
}

static void charge_sample(void *argument, const struct slot *slot)
{
    struct census *census = argument;
    struct sample sample = samples_remove(slot);
    if (!sample.site)
        return;
    struct site *site = sites_at(sample.site);
    unsigned class = garbage_class_of(slot->bytes);
    enum loss_kind kind = guess_kind(site, &classes[class]);
    struct loss *direct = &site->reclaimed[LOSS_DIRECT];
    bool heads_cycle = kind == LOSS_DIRECT && 2 * direct->cycles > direct->blocks;
    if (census->is_classified) {
        kind =
            classifier_is_indirect(&census->classifier, slot->start) ? LOSS_INDIRECT : LOSS_DIRECT;
        heads_cycle = classifier_heads_cycle(&census->classifier, slot->start);
        site->classified[kind]++;
    }
    direct->cycles += heads_cycle;
    add_garbage(&sampled[kind], (struct garbage){1, slot->bytes});
    struct charge charge = {&site->reclaimed[kind], slot->bytes, sample_bytes(sample, slot), {0}};
    charge.loss->blocks++;
    charge.loss->bytes += slot->bytes;
    revise(census, &charge);
    if (classes[class].batch_count < BATCH_SAMPLES)
        batches[class][classes[class].batch_count++] = charge;
}

static void focus_sampling(void)
{
    bool leaking[SAMPLE_CLASS_COUNT];
    uint64_t bytes = 0;
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++)
        bytes += classes[i].all.bytes;
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++)
        leaking[i] = classes[i].all.bytes * MATTERING_SHARE > bytes;
    samples_focus(bytes < LEAST_FOCUS_BYTES ? 0 : bytes / WANTED_SAMPLES, leaking);
}

void losses_record(struct collector *collector)
{
    struct census census = {0};
    drop_inherited_totals();
    count_garbage(&census, &collector->marks);
    if (!census.lost.blocks)
        return;
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++) {
        add_garbage(&classes[i].all, census.classes[i].lost);
        classes[i].batch_bytes += census.classes[i].lost.bytes;
        for (size_t j = 0; j < classes[i].batch_count; j++)
            weigh(&census, &batches[i][j]);
    }
    marks_each_white(&collector->marks, collector->heap, SLOT_SAMPLED, survey_sample, &census);
    census.is_classified = classify(&census, collector);
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++) {
        if (census.classes[i].lost.blocks)
            count_indirect(&classes[i], census.classes[i].lost,
                           census.is_classified ? &census.classifier.indirect[i] : NULL);
        for (size_t j = 0; j < classes[i].batch_count; j++)
            revise(&census, &batches[i][j]);
    }
    marks_each_white(&collector->marks, collector->heap, SLOT_SAMPLED, charge_sample, &census);
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++)
        if (census.classes[i].samples >= BATCH_SAMPLES)
            classes[i].batch_bytes = classes[i].batch_count = 0;
    classifier_release(&census.classifier);
    focus_sampling();
}

void losses_unsampled(struct loss losses[LOSS_KIND_COUNT])
{
    struct garbage all = {0}, indirect = {0};
    drop_inherited_totals();
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++) {
        add_garbage(&all, classes[i].all);
        add_garbage(&indirect, classes[i].indirect);
    }
    all.blocks -= sampled[LOSS_DIRECT].blocks + sampled[LOSS_INDIRECT].blocks;
    all.bytes -= sampled[LOSS_DIRECT].bytes + sampled[LOSS_INDIRECT].bytes;
    indirect.blocks =
        min_size(size_beyond(indirect.blocks, sampled[LOSS_INDIRECT].blocks), all.blocks);
    indirect.bytes = min_size(size_beyond(indirect.bytes, sampled[LOSS_INDIRECT].bytes), all.bytes);
    losses[LOSS_INDIRECT] = (struct loss){.blocks = indirect.blocks, .bytes = indirect.bytes};
    losses[LOSS_DIRECT] =
        (struct loss){.blocks = all.blocks - indirect.blocks, .bytes = all.bytes - indirect.bytes};
}
