#include "inspect/losses.h"

#include "base/own.h"
#include "collector/pointers.h"
#include "inspect/samples.h"

/* Classifying earns a share of the time. A site that has never been seen may borrow from a fund. */
enum { TIME_SHARE = 250, BLOCKS_PER_CLOCK_READ = 1024 };
#define FIRST_ALLOWANCE_NS (2 * MS_NS)
#define LOAN_NS (25 * MS_NS)
#define FUND_NS (100 * MS_NS)

enum { UNSEEN, HEAD, CYCLE_HEAD, FOLLOWER, SETTLED };

struct classifier {
    struct pointer_finder finder;
    uint8_t *roles; /* one for each mark */
    ARRAY_OF(struct range) pending;
    ARRAY_OF(struct range) leaders; /* the heads that point to a lost block, in the order found */
    struct loss all, indirect;
    uint64_t deadline_ns, searched_blocks;
    bool found_cycle, abandoned;
};

/* Gives a role to all that one head reaches. */
struct tour {
    struct classifier *classifier;
    uint8_t role;
    struct range head, source;
    struct range closer; /* the largest block that points back at the head */
    bool leads;
};

static struct {
    uint64_t last_ns;   /* when the last attempt ended */
    uint64_t needed_ns; /* what the next is expected to take */
    uint64_t borrowed_ns;
} budget;

static struct loss sampled, classified[LOSS_KIND_COUNT];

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
    sampled = classified[LOSS_DIRECT] = classified[LOSS_INDIRECT] = (struct loss){0};
    sites_each(clear_site, NULL);
}

static uint8_t *role_of(const struct classifier *classifier, uintptr_t block)
{
    const struct marks *marks = &classifier->finder.collector->marks;
    return classifier->roles + (marks_find(marks, block) - marks->bytes);
}

static void add_block(struct loss *loss, size_t bytes)
{
    loss->blocks++;
    loss->bytes += bytes;
}

static void follow(void *argument, uintptr_t address, const struct slot *target)
{
    (void)address;
    struct tour *tour = argument;
    struct classifier *classifier = tour->classifier;
    uint8_t *role = role_of(classifier, target->start);
    tour->leads = true;
    if (target->start == tour->head.start) {
        if (range_bytes(tour->source) > range_bytes(tour->closer))
            tour->closer = tour->source;
    } else if (*role < tour->role) {
        /* An earlier head that turns out to be held has had its own first tour. */
        if ((*role == UNSEEN || tour->role == SETTLED) &&
            !array_push(&classifier->pending, slot_range(target)))
            classifier->abandoned = true;
        if (*role < FOLLOWER)
            add_block(&classifier->indirect, target->bytes);
        *role = tour->role;
    }
}

static struct tour take_tour(struct classifier *classifier, struct range head, uint8_t role)
{
    struct tour tour = {classifier, role, head, .source = head};
    for (;; tour.source = classifier->pending.items[--classifier->pending.count]) {
        pointers_in_block(&classifier->finder, tour.source, follow, &tour);
        if (++classifier->searched_blocks % BLOCKS_PER_CLOCK_READ == 0 ||
            range_bytes(tour.source) > os_page_bytes())
            classifier->abandoned |= os_now_ns() > classifier->deadline_ns;
        if (classifier->abandoned || !classifier->pending.count)
            return tour;
    }
}

static void search_from(void *argument, const struct slot *slot)
{
    struct classifier *classifier = argument;
    add_block(&classifier->all, slot->bytes);
    if (classifier->abandoned || *role_of(classifier, slot->start) != UNSEEN)
        return;
    *role_of(classifier, slot->start) = HEAD;
    struct tour tour = take_tour(classifier, slot_range(slot), FOLLOWER);
    classifier->found_cycle |= range_bytes(tour.closer) > 0;
    if (tour.leads && !array_push(&classifier->leaders, tour.head))
        classifier->abandoned = true;
}

/* A later head may point into the middle of an earlier one's cycle, so they tour again, from the
 * last. The larger of a head and its closer leads, so that like cycles get like heads. */
static void settle_cycles(struct classifier *classifier)
{
    for (size_t i = classifier->leaders.count; i-- > 0 && !classifier->abandoned;) {
        struct range head = classifier->leaders.items[i];
        if (*role_of(classifier, head.start) != HEAD)
            continue;
        struct range closer = take_tour(classifier, head, SETTLED).closer;
        if (range_bytes(closer) > range_bytes(head)) {
            classifier->indirect.bytes -= range_bytes(closer) - range_bytes(head);
            *role_of(classifier, head.start) = SETTLED;
            head = closer;
        }
        if (range_bytes(closer))
            *role_of(classifier, head.start) = CYCLE_HEAD;
    }
}

static size_t roles_bytes(const struct marks *marks)
{
    return (marks_chunk_count(marks) + 1) * MOST_STATE_BYTES;
}

static bool classify(struct classifier *classifier, struct collector *collector, bool has_new_site)
{
    uint64_t start_ns = os_now_ns();
    uint64_t earned_ns = budget.last_ns ? (start_ns - budget.last_ns) / TIME_SHARE : 0;
    bool borrows = has_new_site && budget.borrowed_ns < FUND_NS;
    if (!borrows && earned_ns < max_size(budget.needed_ns, FIRST_ALLOWANCE_NS))
        return false;
    classifier->deadline_ns = start_ns + earned_ns + (borrows ? LOAN_NS : 0);
    classifier->roles = own_map(roles_bytes(&collector->marks));
    if (!classifier->roles || !pointers_begin(&classifier->finder, collector, POINTERS_TO_WHITE))
        return false;
    marks_each_white(&collector->marks, collector->heap, 0, search_from, classifier);
    if (classifier->found_cycle)
        settle_cycles(classifier);

    budget.last_ns = os_now_ns();
    uint64_t spent_ns = budget.last_ns - start_ns;
    budget.needed_ns = classifier->abandoned ? 2 * spent_ns : spent_ns + spent_ns / 4;
    budget.borrowed_ns += spent_ns - min_size(spent_ns, earned_ns);
    return !classifier->abandoned;
}

struct survey {
    bool has_sample, has_new_site;
};

static void survey_sample(void *argument, const struct slot *slot)
{
    struct survey *survey = argument;
    lock_acquire(&inspect_lock);
    const struct site *site = sites_at(samples_get(slot).site);
    lock_release(&inspect_lock);
    survey->has_sample = true;
    survey->has_new_site |= !site->classified[LOSS_DIRECT] && !site->classified[LOSS_INDIRECT];
}

/* The kind that keeps the site's blocks nearest to the proportion that was seen. */
static enum loss_kind guess_kind(const struct site *site)
{
    uint64_t direct = 2 * site->reclaimed[LOSS_DIRECT].blocks + 1,
             indirect = 2 * site->reclaimed[LOSS_INDIRECT].blocks + 1;
    return indirect * site->classified[LOSS_DIRECT] < direct * site->classified[LOSS_INDIRECT]
               ? LOSS_INDIRECT
               : LOSS_DIRECT;
}

static void charge_sample(void *argument, const struct slot *slot)
{
    const struct classifier *classifier = argument;
    struct sample sample = samples_remove(slot);
    if (!sample.site)
        return;
    struct site *site = sites_at(sample.site);
    enum loss_kind kind = guess_kind(site);
    struct loss *direct = &site->reclaimed[LOSS_DIRECT];
    bool heads_cycle = kind == LOSS_DIRECT && 2 * direct->cycles > direct->blocks;
    if (classifier) {
        uint8_t role = *role_of(classifier, slot->start);
        kind = role >= FOLLOWER ? LOSS_INDIRECT : LOSS_DIRECT;
        heads_cycle = role == CYCLE_HEAD;
        site->classified[kind]++;
        classified[kind].blocks--;
        classified[kind].bytes -= slot->bytes;
    }
    direct->cycles += heads_cycle;
    add_block(&sampled, slot->bytes);
    add_block(&site->reclaimed[kind], slot->bytes);
    site->reclaimed[kind].estimated_blocks +=
        (sample.weight + SAMPLE_WEIGHT_ONE / 2) / SAMPLE_WEIGHT_ONE;
    site->reclaimed[kind].estimated_bytes += sample_bytes(sample, slot);
}

void losses_record(struct collector *collector)
{
    drop_inherited_totals();
    struct survey survey = {0};
    marks_each_white(&collector->marks, collector->heap, SLOT_SAMPLED, survey_sample, &survey);
    if (!survey.has_sample)
        return;
    struct classifier classifier = {0};
    bool known = classify(&classifier, collector, survey.has_new_site);
    if (known) {
        classified[LOSS_INDIRECT].blocks += classifier.indirect.blocks;
        classified[LOSS_INDIRECT].bytes += classifier.indirect.bytes;
        classified[LOSS_DIRECT].blocks += classifier.all.blocks - classifier.indirect.blocks;
        classified[LOSS_DIRECT].bytes += classifier.all.bytes - classifier.indirect.bytes;
    }
    marks_each_white(&collector->marks, collector->heap, SLOT_SAMPLED, charge_sample,
                     known ? &classifier : NULL);
    pointers_end(&classifier.finder);
    array_release(&classifier.pending);
    array_release(&classifier.leaders);
    own_unmap(classifier.roles);
}

static uint64_t share_of(uint64_t total, uint64_t part, uint64_t other_part)
{
    return part ? (uint64_t)((unsigned __int128)total * part / (part + other_part)) : 0;
}

void losses_unsampled(const struct statistics *statistics, struct loss losses[LOSS_KIND_COUNT])
{
    drop_inherited_totals();
    uint64_t blocks = statistics->reclaimed_blocks, bytes = statistics->reclaimed_bytes;
    blocks -= min_size(blocks, sampled.blocks);
    bytes -= min_size(bytes, sampled.bytes);
    struct loss indirect = {
        .blocks =
            share_of(blocks, classified[LOSS_INDIRECT].blocks, classified[LOSS_DIRECT].blocks),
        .bytes = share_of(bytes, classified[LOSS_INDIRECT].bytes, classified[LOSS_DIRECT].bytes),
    };
    losses[LOSS_INDIRECT] = indirect;
    losses[LOSS_DIRECT] =
        (struct loss){.blocks = blocks - indirect.blocks, .bytes = bytes - indirect.bytes};
}
