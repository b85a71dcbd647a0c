#include "inspect/samples.h"

#include "base/address_map.h"
#include "base/os.h"
#include "inspect/capture.h"
#include "inspect/sampler.h"

#include <time.h>

/* A process that allocates less and ends soon is spared its first stack, which costs a few hundred
 * microseconds. After that the first thread samples densely, so that a small leak gets a stack. The
 * others begin sparsely, since they may not live long enough to adapt. */
#define GRACE_BYTES (256 * KIB)
#define FIRST_THREAD_MEAN_BYTES (32 * KIB)
#define LATER_THREAD_MEAN_BYTES (512 * KIB)
/* What the end of an interval costs beside its stack: the slow paths of malloc and free. */
#define DETOUR_NS 100
/* A sample that seems to take longer has lost its CPU. */
#define LONGEST_SAMPLE_NS (20 * US_NS)

/* The keen sampler may go this far below sample=. */
enum { KEEN_DIVISOR = 4 };

/* Keen samples are held to a share of the time only once they have used this up, so that even a
 * short life gets enough of them. */
static _Atomic int64_t keen_fund_ns = 250 * MS_NS;

struct lock inspect_lock;
uint8_t inspect_forks;

/* The values are the site with the slot's granules above it, and the weight. */
static struct address_map samples;

static struct {
    _Atomic size_t mean_bytes;
    _Atomic bool classes[SAMPLE_CLASS_COUNT];
} focus;

/* Both run all the time, and each request heeds one of them. */
struct lane {
    struct sampler sampler;
    ptrdiff_t until_bytes;
};

static THREAD_LOCAL struct {
    struct lane calm, keen;
    size_t least_bytes;
    bool is_focused;
} thread;

void samples_focus(size_t mean_bytes, const bool classes[SAMPLE_CLASS_COUNT])
{
    for (size_t i = 0; i < SAMPLE_CLASS_COUNT; i++)
        atomic_store_explicit(&focus.classes[i], classes[i], memory_order_relaxed);
    atomic_store_explicit(&focus.mean_bytes, mean_bytes, memory_order_relaxed);
}

static size_t keen_least_bytes(void)
{
    size_t wanted = atomic_load_explicit(&focus.mean_bytes, memory_order_relaxed);
    return wanted ? max_size(wanted, thread.least_bytes / KEEN_DIVISOR) : SIZE_MAX;
}

static bool should_focus(void)
{
    return thread.least_bytes > 1 && keen_least_bytes() < thread.calm.sampler.mean_bytes;
}

static void refocus(void)
{
    bool was_focused = thread.is_focused;
    if (!(thread.is_focused = should_focus()) || was_focused)
        return;
    struct sampler *sampler = &thread.keen.sampler;
    sampler->keen = true;
    thread.keen.until_bytes = (ptrdiff_t)sampler_first_interval(sampler, sampler->mean_bytes,
                                                                keen_least_bytes(), os_now_ns());
}

static void restart(size_t least_bytes)
{
    static _Atomic bool begun;
    thread.least_bytes = least_bytes;
    thread.is_focused = false;
    thread.calm.sampler.mean_bytes = 0;
    if (least_bytes <= 1)
        return;
    bool later = atomic_exchange(&begun, true);
    size_t mean_bytes = later ? LATER_THREAD_MEAN_BYTES : FIRST_THREAD_MEAN_BYTES;
    thread.calm.until_bytes = (ptrdiff_t)((later ? 0 : GRACE_BYTES) +
                                          sampler_first_interval(&thread.calm.sampler, mean_bytes,
                                                                 least_bytes, os_now_ns()));
}

ptrdiff_t samples_interval(void)
{
    if (thread.least_bytes <= 1)
        return thread.least_bytes ? -1 : PTRDIFF_MAX;
    ptrdiff_t calm = thread.calm.until_bytes, keen = thread.keen.until_bytes;
    return thread.is_focused && keen < calm ? keen : calm;
}

static bool runs_out(struct lane *lane, size_t counted_bytes)
{
    if (counted_bytes > (size_t)lane->until_bytes)
        return true;
    lane->until_bytes -= (ptrdiff_t)counted_bytes;
    return false;
}

/* Starts the lane's next interval. If the request heeds this lane, it becomes the sample. */
static void draw(struct lane *lane, bool heeded, size_t bytes, struct sample *sample)
{
    struct sampler *sampler = &lane->sampler;
    uint64_t start_ns = os_now_ns(), end_ns = start_ns;
    if (heeded) {
        sample->site = sampler->keen ? capture_site_often(&THE_CALLER) : capture_site(&THE_CALLER);
        sample->weight = sampler_weight(sampler->mean_bytes, bytes, SAMPLE_WEIGHT_ONE);
        end_ns = os_now_ns();
    }
    start_ns -= DETOUR_NS;
    if (sampler->keen && atomic_load_explicit(&keen_fund_ns, memory_order_relaxed) > 0) {
        keen_fund_ns -= (int64_t)min_size(end_ns - start_ns, LONGEST_SAMPLE_NS);
        start_ns = end_ns;
    }
    size_t least_bytes = sampler->keen ? keen_least_bytes() : thread.least_bytes;
    lane->until_bytes = (ptrdiff_t)sampler_next_interval(sampler, least_bytes, start_ns, end_ns);
}

struct sample samples_count(size_t least_bytes, size_t counted_bytes, size_t bytes)
{
    if (least_bytes != thread.least_bytes) {
        restart(least_bytes);
        counted_bytes = bytes;
    }
    if (least_bytes <= 1)
        return (struct sample){least_bytes ? capture_site_often(&THE_CALLER) : 0,
                               SAMPLE_WEIGHT_ONE};
    struct sample sample = {0};
    bool is_keen = thread.is_focused && atomic_load_explicit(&focus.classes[sample_class_of(bytes)],
                                                             memory_order_relaxed);
    if (thread.is_focused && runs_out(&thread.keen, counted_bytes))
        draw(&thread.keen, is_keen, bytes, &sample);
    if (runs_out(&thread.calm, counted_bytes))
        draw(&thread.calm, !is_keen, bytes, &sample);
    refocus();
    return sample;
}

static size_t shorter_interval(struct lane *lane, size_t least_bytes)
{
    if (lane->sampler.mean_bytes <= least_bytes)
        return 0;
    return sampler_reconsider(&lane->sampler, least_bytes, os_clock_ns(CLOCK_MONOTONIC_COARSE));
}

bool samples_reconsider(size_t least_bytes, size_t counted_bytes)
{
    if (least_bytes != thread.least_bytes) {
        restart(least_bytes);
        return true;
    }
    size_t shorter = shorter_interval(&thread.calm, least_bytes);
    if (!shorter && thread.is_focused == should_focus())
        return false;
    runs_out(&thread.calm, counted_bytes);
    runs_out(&thread.keen, counted_bytes);
    if (shorter) {
        thread.calm.until_bytes = (ptrdiff_t)shorter;
        thread.keen.sampler.mean_bytes = 0;
        thread.is_focused = false;
    }
    refocus();
    return true;
}

/* The sign is 1 or -1. */
static void count_as_held(struct address_entry entry, uint64_t sign)
{
    struct holding *held = &sites_at((site_id)entry.values[0])->held;
    uint64_t bytes = (entry.values[0] >> 32) * GRANULE_BYTES, weight = entry.values[1];
    held->blocks += sign;
    held->bytes += sign * bytes;
    held->weight += sign * weight;
    held->estimated_bytes += sign * (weight * bytes / SAMPLE_WEIGHT_ONE);
}

void samples_add(const struct slot *slot, struct sample sample)
{
    uint64_t granules = min_size(slot->bytes / GRANULE_BYTES, UINT32_MAX);
    struct address_entry entry = {slot->start, {sample.site | granules << 32, sample.weight}};
    lock_acquire(&inspect_lock);
    if (address_map_put(&samples, entry)) {
        slot_flag(slot, SLOT_SAMPLED);
        count_as_held(entry, 1);
    }
    lock_release(&inspect_lock);
}

static const struct address_entry *entry_of(const struct slot *slot)
{
    return state_load(slot->state) & SLOT_SAMPLED ? address_map_get(&samples, slot->start) : NULL;
}

static struct sample sample_in(const struct address_entry *entry)
{
    return entry ? (struct sample){(site_id)entry->values[0], entry->values[1]}
                 : (struct sample){0};
}

struct sample samples_get(const struct slot *slot)
{
    return sample_in(entry_of(slot));
}

struct sample samples_remove(const struct slot *slot)
{
    lock_acquire(&inspect_lock);
    const struct address_entry *entry = entry_of(slot);
    struct sample sample = sample_in(entry);
    if (entry)
        count_as_held(*entry, (uint64_t)-1);
    address_map_remove(&samples, slot->start);
    atomic_fetch_and_explicit(slot->state, (uint8_t)~SLOT_SAMPLED, memory_order_relaxed);
    lock_release(&inspect_lock);
    return sample;
}

/* Such a block would stand for very many, or be missed, as the small one that it began as. To
 * count every one of them once is unbiased too. */
void samples_grown(const struct slot *slot)
{
    if (!thread.least_bytes || slot->bytes < thread.calm.sampler.mean_bytes)
        return;
    site_id site = samples_remove(slot).site;
    samples_add(slot, (struct sample){site ? site : capture_site(&THE_CALLER), SAMPLE_WEIGHT_ONE});
}
