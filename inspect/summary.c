#include "inspect/summary.h"

#include "inspect/describe.h"
#include "inspect/evidence.h"
#include "inspect/losses.h"
#include "inspect/samples.h"

enum {
    MOST_FRAMES = 24,
    MOST_SITES = 2 * SUMMARY_MOST_STACKS + 2 * EVIDENCE_MOST_KINDS,
    MOST_MODULES = 64,
};

/* Largest first. */
struct ranking {
    struct {
        site_id site;
        uint64_t bytes;
    } places[SUMMARY_MOST_STACKS + 1];
    size_t count, most;
};

struct summary {
    struct snapshot_encoder *encoder;
    struct ranking lost, held;
    struct loss others[LOSS_KIND_COUNT]; /* what the stacks that are left out lost */
    uint32_t sites[MOST_SITES], modules[MOST_MODULES];
};

/* False if it was there already, or there is no room. */
static bool add_once(uint32_t *ids, size_t capacity, uint32_t id)
{
    size_t i = 0;
    while (i < capacity && ids[i] && ids[i] != id)
        i++;
    if (i == capacity || ids[i] == id)
        return false;
    ids[i] = id;
    return true;
}

static void put_site(struct summary *summary, site_id id)
{
    if (!add_once(summary->sites, MOST_SITES, id))
        return;
    size_t count = min_size(sites_frame_count(id), MOST_FRAMES);
    describe_frames(summary->encoder, id, count);
    for (size_t i = 0; i < count; i++) {
        const struct module *module = sites_frame(id, i)->module;
        if (module && add_once(summary->modules, MOST_MODULES, module->id))
            describe_module(summary->encoder, module, 0);
    }
}

static void rank(struct ranking *ranking, site_id site, uint64_t bytes)
{
    if (!bytes)
        return;
    size_t i = ranking->count;
    for (; i > 0 && ranking->places[i - 1].bytes < bytes; i--)
        ranking->places[i] = ranking->places[i - 1];
    ranking->places[i].site = site;
    ranking->places[i].bytes = bytes;
    ranking->count = min_size(ranking->count + 1, ranking->most);
}

static void consider_site(void *argument, site_id id)
{
    struct summary *summary = argument;
    const struct site *site = sites_at(id);
    uint64_t lost_bytes = 0;
    for (size_t kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        lost_bytes += site->reclaimed[kind].estimated_bytes;
        summary->others[kind].blocks += site->reclaimed[kind].blocks;
        summary->others[kind].bytes += site->reclaimed[kind].bytes;
    }
    rank(&summary->lost, id, lost_bytes);
    rank(&summary->held, id, site->held.estimated_bytes);
}

static void put_lost(struct summary *summary)
{
    for (size_t i = 0; i < summary->lost.count; i++) {
        site_id id = summary->lost.places[i].site;
        const struct loss *losses = sites_at(id)->reclaimed;
        put_site(summary, id);
        describe_losses(summary->encoder, id, losses);
        for (size_t kind = 0; kind < LOSS_KIND_COUNT; kind++) {
            summary->others[kind].blocks -= losses[kind].blocks;
            summary->others[kind].bytes -= losses[kind].bytes;
        }
    }
    describe_losses(summary->encoder, 0, summary->others);
}

static void put_held(struct summary *summary)
{
    for (size_t i = 0; i < summary->held.count; i++) {
        site_id id = summary->held.places[i].site;
        const struct holding *held = &sites_at(id)->held;
        put_site(summary, id);
        snapshot_put_record(summary->encoder, SNAPSHOT_HELD);
        describe_numbers(summary->encoder, id, held->blocks, held->bytes,
                         held->weight / SAMPLE_WEIGHT_ONE, held->estimated_bytes);
    }
}

static void put_evidence(struct summary *summary)
{
    struct evidence kinds[EVIDENCE_MOST_KINDS];
    for (size_t i = 0, count = evidence_copy(kinds); i < count; i++) {
        put_site(summary, kinds[i].allocation_site);
        put_site(summary, kinds[i].use_site);
        snapshot_put_record(summary->encoder, SNAPSHOT_EVIDENCE);
        snapshot_put_string(summary->encoder, kinds[i].use);
        describe_numbers(summary->encoder, kinds[i].count, kinds[i].block_bytes,
                         kinds[i].allocation_site, kinds[i].use_site);
    }
}

void summary_describe(struct snapshot_encoder *encoder, size_t most_stacks)
{
    struct summary summary = {encoder, .lost.most = most_stacks, .held.most = most_stacks};
    put_evidence(&summary);
    if (!most_stacks)
        return;
    losses_unsampled(summary.others);
    sites_each(consider_site, &summary);
    put_lost(&summary);
    put_held(&summary);
}
