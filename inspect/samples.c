#include "inspect/samples.h"

#include "base/address_map.h"
#include "inspect/capture.h"
#include "inspect/sampler.h"

#include <time.h>

/* A process that allocates less and ends soon is spared its first stack, which costs a few hundred
 * microseconds. After that the first thread samples densely, so that a small leak gets a stack. The
 * others begin sparsely, since they may not live long enough to adapt. */
#define GRACE_BYTES (256 * KIB)
#define FIRST_THREAD_MEAN_BYTES (32 * KIB)
#define LATER_THREAD_MEAN_BYTES (512 * KIB)

struct lock inspect_lock;
uint8_t inspect_forks;

static struct address_map samples;
static THREAD_LOCAL struct sampler sampler;

ptrdiff_t samples_first_interval(size_t least_bytes)
{
    static _Atomic bool begun;

    if (least_bytes <= 1)
        return least_bytes ? -1 : PTRDIFF_MAX;
    bool later = atomic_exchange(&begun, true);
    size_t mean_bytes = later ? LATER_THREAD_MEAN_BYTES : FIRST_THREAD_MEAN_BYTES;
    return (ptrdiff_t)((later ? 0 : GRACE_BYTES) +
                       sampler_first_interval(&sampler, mean_bytes, least_bytes, os_now_ns()));
}

struct sample samples_draw(size_t least_bytes, size_t bytes, ptrdiff_t *interval_bytes)
{

    if (least_bytes == 1) {
        *interval_bytes = -1;
        return (struct sample){capture_site_often(&THE_CALLER), SAMPLE_WEIGHT_ONE};
    }
    uint64_t start_ns = os_now_ns();
    struct sample sample = {capture_site(&THE_CALLER),
                            sampler_weight(sampler.mean_bytes, bytes, SAMPLE_WEIGHT_ONE)};
    *interval_bytes =
        (ptrdiff_t)sampler_next_interval(&sampler, least_bytes, start_ns, os_now_ns());
    return sample;
}

void samples_add(const struct slot *slot, struct sample sample)
{
    lock_acquire(&inspect_lock);
    if (address_map_put(&samples,
                        (struct address_entry){slot->start, {sample.site, sample.weight}}))
        atomic_fetch_or_explicit(slot->state, SLOT_SAMPLED, memory_order_relaxed);
    lock_release(&inspect_lock);
}

struct sample samples_get(const struct slot *slot)
{
    const struct address_entry *entry =
        state_load(slot->state) & SLOT_SAMPLED ? address_map_get(&samples, slot->start) : NULL;
    return entry ? (struct sample){(site_id)entry->values[0], entry->values[1]}
                 : (struct sample){0};
}

struct sample samples_remove(const struct slot *slot)
{
    lock_acquire(&inspect_lock);
    struct sample sample = samples_get(slot);
    address_map_remove(&samples, slot->start);
    atomic_fetch_and_explicit(slot->state, (uint8_t)~SLOT_SAMPLED, memory_order_relaxed);
    lock_release(&inspect_lock);
    return sample;
}

ptrdiff_t samples_reconsider(size_t least_bytes)
{
    struct timespec now = {0};
    if (sampler.mean_bytes <= least_bytes)
        return 0;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (ptrdiff_t)sampler_reconsider(&sampler, least_bytes,
                                         (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec);
}

/* Such a block would stand for very many, or be missed, as the small one that it began as. To
 * count every one of them once is unbiased too. */
void samples_grown(const struct slot *slot)
{
    if (!sampler.mean_bytes || slot->bytes < sampler.mean_bytes)
        return;
    site_id site = samples_remove(slot).site;
    samples_add(slot, (struct sample){site ? site : capture_site(&THE_CALLER), SAMPLE_WEIGHT_ONE});
}
