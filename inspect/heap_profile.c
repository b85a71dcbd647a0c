/* A new peak would have to visit every site. Instead the peaks are numbered, and a site that is
 * about to change notes what it holds if there has been a peak since it last did. */
#include "inspect/heap_profile.h"

#include "inspect/describe.h"

static uint64_t held_bytes, peak_bytes, peak_count;

static struct site_use *use_since_peak(site_id site)
{
    struct site_use *use = &sites_at(site)->use;
    if (use->peak_count != peak_count) {
        use->peak_count = peak_count;
        use->at_peak = use->held;
    }
    return use;
}

void heap_profile_add(site_id site, size_t bytes)
{
    lock_acquire(&inspect_lock);
    struct site_use *use = use_since_peak(site);
    use->held = (struct site_amount){use->held.blocks + 1, use->held.bytes + bytes};
    use->allocated = (struct site_amount){use->allocated.blocks + 1, use->allocated.bytes + bytes};
    if ((held_bytes += bytes) > peak_bytes) {
        peak_bytes = held_bytes;
        peak_count++;
    }
    lock_release(&inspect_lock);
}

void heap_profile_remove(site_id site, size_t bytes)
{
    lock_acquire(&inspect_lock);
    struct site_use *use = use_since_peak(site);
    use->held = (struct site_amount){use->held.blocks - 1, use->held.bytes - bytes};
    held_bytes -= bytes;
    lock_release(&inspect_lock);
}

static void forget(void *unused, site_id site)
{
    (void)unused;
    sites_at(site)->use = (struct site_use){0};
}

void heap_profile_after_fork(void)
{
    held_bytes = peak_bytes = peak_count = 0;
    forget(NULL, 0);
    sites_each(forget, NULL);
}

static void describe_use(void *encoder, site_id site)
{
    lock_acquire(&inspect_lock);
    struct site_use use = *use_since_peak(site);
    lock_release(&inspect_lock);
    if (site && !use.allocated.blocks)
        return;
    uint64_t fields[] = {describe_site(encoder, site, 0), use.allocated.blocks, use.allocated.bytes,
                         use.at_peak.blocks, use.at_peak.bytes};
    snapshot_put_record(encoder, SNAPSHOT_SITE_USE);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        snapshot_put_number(encoder, fields[i]);
}

void heap_profile_describe(struct snapshot_encoder *encoder)
{
    describe_use(encoder, 0);
    sites_each(describe_use, encoder);
}
