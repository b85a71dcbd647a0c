#include "report/service/account.h"

#include "format/kernel_counters.h"

static const struct {
    const char *key, *label;
} parts[PART_COUNT] = {
    [PART_LIVE] = {"live", "live"},
    [PART_LOST] = {"lost", "lost"},
    [PART_UNEXAMINED] = {"unexamined", "live or lost"},
    [PART_FREE] = {"free", "free but held"},
    [PART_OWN] = {"own", "tracegc's own"},
    [PART_STACKS] = {"stacks", "stacks"},
    [PART_OTHER_ANONYMOUS] = {"other_anonymous", "other anonymous"},
    [PART_UNATTRIBUTED] = {"unattributed", "anonymous, not told apart"},
    [PART_FILES] = {"files", "files"},
    [PART_SHARED] = {"shared", "shared"},
};

const char *account_part_key(enum part part)
{
    return parts[part].key;
}

const char *account_part_label(enum part part)
{
    return parts[part].label;
}

/* The figures are of slightly different moments, and a block need not be resident, so a part gets
 * no more than is left. */
static uint64_t take(uint64_t *left, uint64_t bytes)
{
    if (bytes == UNKNOWN || *left == UNKNOWN)
        return bytes;
    bytes = bytes < *left ? bytes : *left;
    *left -= bytes;
    return bytes;
}

static void split_heap(struct account *account, const struct snapshot *snapshot, uint64_t heap,
                       uint64_t lost)
{
    uint64_t *bytes = account->bytes, used = take(&heap, snapshot_counter(snapshot, "used_bytes"));
    bool has_graph = lost != UNKNOWN, has_cycle = snapshot_counter(snapshot, "cycles") > 0;
    uint64_t examined = has_cycle ? snapshot_counter(snapshot, "live_bytes") : UNKNOWN;
    if (has_graph)
        examined = used;
    else if (has_cycle)
        lost = service_counter(snapshot, "condemned_bytes");
    examined = take(&used, examined);
    bytes[PART_LOST] = take(&examined, lost);
    bytes[PART_LIVE] = examined;
    bytes[PART_UNEXAMINED] = used;
    bytes[PART_FREE] = heap;
    account->age_ns = has_graph ? 0 : service_counter(snapshot, "last_cycle_age_ns");
}

struct account account_of(const struct snapshot *snapshot, uint64_t lost_bytes)
{
    uint64_t kernel[KERNEL_COUNTER_COUNT];
    for (size_t i = 0; i < KERNEL_COUNTER_COUNT; i++)
        kernel[i] = service_counter(snapshot, kernel_counters[i].name);
    struct account account = {.swapped_bytes = kernel[KERNEL_SWAPPED],
                              .descriptors = service_counter(snapshot, "descriptors"),
                              .age_ns = UNKNOWN};
    uint64_t *bytes = account.bytes, left = kernel[KERNEL_ANONYMOUS];
    for (size_t i = 0; i < PART_COUNT; i++)
        bytes[i] = UNKNOWN;
    bytes[PART_FILES] = kernel[KERNEL_FILES];
    bytes[PART_SHARED] = kernel[KERNEL_SHARED];
    account.resident_bytes = service_sum(left, service_sum(bytes[PART_FILES], bytes[PART_SHARED]));

    bytes[PART_STACKS] = take(&left, service_counter(snapshot, "resident_stacks_bytes"));
    bytes[PART_OWN] = take(&left, service_counter(snapshot, "resident_own_bytes"));
    uint64_t heap = take(&left, service_counter(snapshot, "resident_heap_bytes"));
    if (heap != UNKNOWN)
        split_heap(&account, snapshot, heap, lost_bytes);
    bool is_split = heap != UNKNOWN && bytes[PART_OWN] != UNKNOWN && bytes[PART_STACKS] != UNKNOWN;
    bytes[PART_OTHER_ANONYMOUS] = is_split ? left : UNKNOWN;
    bytes[PART_UNATTRIBUTED] = is_split || left == UNKNOWN ? 0 : left;
    return account;
}

static uint64_t known_or_zero(uint64_t bytes)
{
    return bytes == UNKNOWN ? 0 : bytes;
}

/* A part that any member knows is the sum of those that do. What the others have of it is in
 * PART_UNEXAMINED or PART_UNATTRIBUTED. */
static void add_account(struct account *total, const struct account *more)
{
    total->resident_bytes = service_sum(total->resident_bytes, more->resident_bytes);
    total->swapped_bytes = service_sum(total->swapped_bytes, more->swapped_bytes);
    total->descriptors = service_sum(total->descriptors, more->descriptors);
    if (more->age_ns != UNKNOWN && more->age_ns >= known_or_zero(total->age_ns))
        total->age_ns = more->age_ns;
    for (size_t i = 0; i < PART_COUNT; i++)
        if (more->bytes[i] != UNKNOWN)
            total->bytes[i] = service_sum(known_or_zero(total->bytes[i]), more->bytes[i]);
}

static bool has_given_back(const struct member *member)
{
    return member->life == LIFE_EXITED || member->life == LIFE_REPLACED;
}

struct account account_of_service(const struct service *service)
{
    const struct member *member = service->members.items, *end = member + service->members.count;
    while (member + 1 < end && has_given_back(member))
        member++;
    struct account total = account_of(&member->snapshot, UNKNOWN);
    while (++member < end) {
        struct account more = account_of(&member->snapshot, UNKNOWN);
        if (!has_given_back(member))
            add_account(&total, &more);
    }
    return total;
}
