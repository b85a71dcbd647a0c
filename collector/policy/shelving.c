#include "collector/policy/shelving.h"

#define FIRST_STAY_NS (5 * SECOND_NS)
#define LEAST_BATCH_BYTES (512 * KIB)
#define AMPLE_BATCH_BYTES (4 * MIB)
#define WORTH_STEERING_BYTES (128 * KIB)
#define TOLERATED_WASTE_BYTES (64 * MIB)

/* Each return makes the stay four times as long, up to an hour and a half. */
enum { MOST_QUADRUPLINGS = 5 };

bool shelving_skips_marking(bool fruitful, size_t scanned_bytes, size_t grown_since_bytes)
{
    return !fruitful && grown_since_bytes < scanned_bytes;
}

struct pressure shelving_pressure(struct shelving_plan plan, size_t resident_bytes)
{
    if (plan.headroom.bytes == SIZE_MAX)
        return (struct pressure){0};
    /* The headroom under limit= counts blocks that were never touched, which take no RAM. */
    size_t allowed = plan.wished_limit_bytes ? plan.wished_limit_bytes : SIZE_MAX;
    if (plan.headroom.kills || !plan.wished_limit_bytes)
        allowed = min_size(allowed, resident_bytes + plan.headroom.bytes);
    return (struct pressure){resident_bytes >= allowed / 3,
                             size_beyond(resident_bytes, allowed / 4 * 3)};
}

/* The few pages that were touched come back, which is cheaper than keeping all for their sake. */
bool shelving_is_unused(size_t resident_bytes, size_t touched_bytes)
{
    return touched_bytes <= resident_bytes / 8;
}

enum span_fate shelving_fate(struct census census, bool thorough)
{
    if (census.lost_slots < (census.slots + 1) / 2)
        return FATE_OPEN;
    if (census.lost_slots == census.slots || (thorough && !census.live_slots))
        return FATE_SHELVED;
    /* The first time, it may be the very span that is being filled. */
    if (!census.was_half_lost && !thorough)
        return FATE_OPEN;
    bool has_drained =
        thorough || (census.closed && census.live_slots >= census.earlier_live_slots);
    return !census.live_slots || (has_drained && census.live_pages <= census.pages / 4)
               ? FATE_SHELVED
               : FATE_CLOSED;
}

bool shelving_is_stranded(size_t slots, size_t lost_slots, size_t live_slots)
{
    return lost_slots >= slots / 16 && live_slots > slots / 64;
}

bool shelving_steers(struct steering_figures figures)
{
    return size_beyond(figures.stranded_bytes, figures.earlier_stranded_bytes) +
               figures.steered_bytes >=
           WORTH_STEERING_BYTES;
}

uint64_t shelving_stay_ns(unsigned returns)
{
    return returns ? FIRST_STAY_NS << 2 * min_size(returns - 1, MOST_QUADRUPLINGS) : 0;
}

bool shelving_is_worthwhile(size_t bytes, size_t shelved_bytes, bool thorough)
{
    return bytes >=
           (thorough ? 1 : min_size(LEAST_BATCH_BYTES + shelved_bytes / 16, AMPLE_BATCH_BYTES));
}

size_t shelving_disk_room(struct disk_figures figures)
{
    if (figures.wished_limit_bytes == SIZE_MAX)
        return size_beyond(figures.available_bytes, figures.total_bytes / 10);
    return min_size(figures.available_bytes,
                    size_beyond(figures.wished_limit_bytes, figures.taken_bytes));
}

size_t shelving_mapping_room(size_t most_mappings, size_t mappings)
{
    return size_beyond(most_mappings / 2, mappings);
}

bool shelving_file_is_wasteful(size_t file_bytes, size_t mapped_bytes)
{
    return mapped_bytes <= file_bytes / 2;
}

bool shelving_repacks(size_t wasted_bytes, size_t taken_bytes, size_t wished_limit_bytes)
{
    size_t tolerated = min_size(TOLERATED_WASTE_BYTES, wished_limit_bytes / 8);
    return wasted_bytes > max_size(tolerated, taken_bytes / 4);
}
