#include "inspect/classifier.h"

#include "base/own.h"

enum { MOST_SEARCHED_BYTES = 32 * MIB, BLOCKS_PER_CLOCK_READ = 1024 };

enum { UNSEEN, HEAD, CYCLE_HEAD, FOLLOWER, SETTLED };

/* Gives a role to all that one head reaches. */
struct tour {
    struct classifier *classifier;
    uint8_t role;
    struct range head, source;
    struct range closer; /* the largest block that points back at the head */
    bool leads;
};

static uint8_t *role_of(const struct classifier *classifier, uintptr_t block)
{
    const struct marks *marks = &classifier->finder.collector->marks;
    return classifier->roles + (marks_find(marks, block) - marks->bytes);
}

/* The sign is 1 or -1. */
static void count_as_indirect(struct classifier *classifier, size_t slot_bytes, uint64_t sign)
{
    struct garbage *garbage = &classifier->indirect[garbage_class_of(slot_bytes)];
    garbage->blocks += sign;
    garbage->bytes += sign * slot_bytes;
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
            count_as_indirect(classifier, target->bytes, 1);
        *role = tour->role;
    }
}

static struct tour take_tour(struct classifier *classifier, struct range head, uint8_t role)
{
    struct tour tour = {classifier, role, head, .source = head};
    for (;; tour.source = classifier->pending.items[--classifier->pending.count]) {
        /* The sweep waits for this, and the clock is read only between blocks. */
        struct range start = {tour.source.start, tour.source.start + MOST_SEARCHED_BYTES};
        pointers_in_block(&classifier->finder, range_overlap(tour.source, start), follow, &tour);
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
    if (classifier->abandoned || *role_of(classifier, slot->start) != UNSEEN)
        return;
    *role_of(classifier, slot->start) = HEAD;
    struct tour tour = take_tour(classifier, slot_range(slot), FOLLOWER);
    classifier->found_cycle |= range_bytes(tour.closer) > 0;
    /* In a list that was built from its end, each block takes over from the one before. */
    __auto_type leaders = &classifier->leaders;
    while (leaders->count && *role_of(classifier, leaders->items[leaders->count - 1].start) != HEAD)
        leaders->count--;
    if (tour.leads && !array_push(leaders, tour.head))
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
            count_as_indirect(classifier, range_bytes(closer), (uint64_t)-1);
            count_as_indirect(classifier, range_bytes(head), 1);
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

bool classifier_run(struct classifier *classifier, struct collector *collector,
                    uint64_t deadline_ns)
{
    classifier->deadline_ns = deadline_ns;
    classifier->roles = own_map(roles_bytes(&collector->marks));
    if (!classifier->roles || !pointers_begin(&classifier->finder, collector, POINTERS_TO_WHITE))
        return false;
    marks_each_white(&collector->marks, collector->heap, 0, search_from, classifier);
    if (classifier->found_cycle)
        settle_cycles(classifier);
    return !classifier->abandoned;
}

bool classifier_is_indirect(const struct classifier *classifier, uintptr_t block)
{
    return *role_of(classifier, block) >= FOLLOWER;
}

bool classifier_heads_cycle(const struct classifier *classifier, uintptr_t block)
{
    return *role_of(classifier, block) == CYCLE_HEAD;
}

void classifier_release(struct classifier *classifier)
{
    pointers_end(&classifier->finder);
    array_release(&classifier->pending);
    array_release(&classifier->leaders);
    own_unmap(classifier->roles);
}
