#include "inspect/sampling.h"

#include "inspect/capture.h"
#include "inspect/sampler.h"
#include "runtime/instance.h"

#include <time.h>

/* A process that allocates less and ends soon is spared its first stack, which costs a few hundred
 * microseconds. After that the first thread samples densely, so that a small leak gets a stack. The
 * others begin sparsely, since they may not live long enough to adapt. */
#define GRACE_BYTES (256 * KIB)
#define FIRST_THREAD_MEAN_BYTES (32 * KIB)
#define LATER_THREAD_MEAN_BYTES (512 * KIB)

static THREAD_LOCAL struct sampler sampler;

ptrdiff_t sampling_first_interval(void)
{
    static _Atomic bool begun;
    size_t least_bytes = instance.options.sample_bytes;
    if (least_bytes <= 1)
        return least_bytes ? -1 : PTRDIFF_MAX;
    bool later = atomic_exchange(&begun, true);
    size_t mean_bytes = later ? LATER_THREAD_MEAN_BYTES : FIRST_THREAD_MEAN_BYTES;
    return (ptrdiff_t)((later ? 0 : GRACE_BYTES) +
                       sampler_first_interval(&sampler, mean_bytes, least_bytes, os_now_ns()));
}

struct sample sampling_take(size_t bytes, ptrdiff_t *interval_bytes)
{
    size_t least_bytes = instance.options.sample_bytes;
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

void sampling_attach(void *block, struct sample sample)
{
    struct slot slot;
    if (heap_resolve(&instance.heap, (uintptr_t)block, &slot))
        notes_add_sample(&slot, sample);
}

ptrdiff_t sampling_reconsider(void)
{
    struct timespec now = {0};
    if (sampler.mean_bytes <= instance.options.sample_bytes)
        return 0;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (ptrdiff_t)sampler_reconsider(&sampler, instance.options.sample_bytes,
                                         (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec);
}

/* Such a block would stand for very many, or be missed, as the small one that it began as. To
 * count every one of them once is unbiased too. */
void sampling_grown(const struct slot *slot)
{
    if (!sampler.mean_bytes || slot->bytes < sampler.mean_bytes)
        return;
    site_id site = notes_take_sample(slot).site;
    notes_add_sample(slot,
                     (struct sample){site ? site : capture_site(&THE_CALLER), SAMPLE_WEIGHT_ONE});
}
