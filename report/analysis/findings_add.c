/* Adding one snapshot to the findings. */
#include <stdlib.h>

#include "report/analysis/fates.h"
#include "report/analysis/findings.h"
#include "report/support/text.h"
#include "report/symbols/symbols.h"

/* What is worked out once for all the blocks of an origin. */
struct origin_notes {
    bool rules_tried[2]; /* these three are for direct blocks, and then indirect ones */
    struct rule *rules[2];
    struct share *shares[2];
    struct group *live;
};

struct study {
    struct findings *findings;
    struct examined *examined;
    struct graph graph;
    struct suppressions own_rules; /* the program's, which do not apply to its children */
    struct origin_notes *notes;
};

static struct rule *rule_for(struct study *study, struct site *site, bool indirect)
{
    const struct stack *stack = symbols_site(study->graph.snapshot, site);
    struct rule *rule = suppressions_match(&study->findings->suppressions, stack, indirect);
    return rule ? rule : suppressions_match(&study->own_rules, stack, indirect);
}

static bool is_suppressed(void *context, uint32_t block, bool indirect)
{
    struct study *study = context;
    const struct origin *origin = graph_origin(&study->graph, block);
    struct origin_notes *notes = &study->notes[origin->index];
    if (!notes->rules_tried[indirect]) {
        notes->rules_tried[indirect] = true;
        notes->rules[indirect] = rule_for(study, origin->site, indirect);
    }
    if (notes->rules[indirect])
        amount_add(&notes->rules[indirect]->matched, graph_amount(&study->graph, block));
    return notes->rules[indirect];
}

static struct group *group_for(struct study *study, struct profile *profile, struct site *site,
                               bool indirect)
{
    struct group *group =
        profile_group(profile, symbols_site(study->graph.snapshot, site), indirect);
    if (group->latest_process != study->findings->processes.count) {
        group->latest_process = study->findings->processes.count;
        if (group->process_count++ == 0)
            group->process = study->findings->processes.count - 1;
    }
    return group;
}

static struct test *test_for(struct study *study, const struct site *site)
{
    const struct process *process = &study->examined->process;
    const char *marked = site && site->test ? site->test : process->test;
    return tests_get(&study->findings->tests, marked ? marked : process->command_line, marked);
}

static struct share *share_for(struct study *study, struct site *site, bool indirect)
{
    return tests_share(&study->findings->tests, test_for(study, site),
                       group_for(study, &study->findings->lost, site, indirect));
}

static void add_block(struct group *group, const struct graph *graph, uint32_t block)
{
    amount_add(&group->seen, graph_amount(graph, block));
    graph_add_estimate(graph, block, &group->estimate);
    if (!group->address && group->process_count == 1)
        group->address = graph->addresses.items[block];
}

static void count_live(struct study *study, uint32_t block)
{
    const struct origin *origin = graph_origin(&study->graph, block);
    struct origin_notes *notes = &study->notes[origin->index];
    if (!notes->live)
        notes->live = group_for(study, &study->findings->live, origin->site, false);
    add_block(notes->live, &study->graph, block);
}

static struct group *count_lost(struct study *study, uint32_t block, bool indirect)
{
    const struct origin *origin = graph_origin(&study->graph, block);
    struct share **share = &study->notes[origin->index].shares[indirect];
    if (!*share)
        *share = share_for(study, origin->site, indirect);
    add_block((*share)->group, &study->graph, block);
    amount_add(&(*share)->amount, graph_amount(&study->graph, block));
    amount_add(&study->examined->lost, graph_amount(&study->graph, block));
    return (*share)->group;
}

static void count_blocks(struct study *study, bool roots_known)
{
    const struct graph *graph = &study->graph;
    struct findings *findings = study->findings;
    bool want_lost = findings->want_lost && roots_known;
    struct fates fates;
    fates_find(&fates, graph, want_lost ? is_suppressed : NULL, study);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        enum fate fate = fates.of_block[block];
        if (fate == FATE_REACHABLE)
            amount_add(&study->examined->reachable, graph_amount(graph, block));
        else if (fate == FATE_SUPPRESSED)
            amount_add(&findings->suppressed, graph_amount(graph, block));
        if (fate == FATE_REACHABLE && findings->want_live)
            count_live(study, block);
        else if (fate == FATE_INDIRECT && want_lost)
            count_lost(study, block, true);
    }
    for (size_t i = 0; want_lost && i < fates.heads.count; i++) {
        const struct lost_head *head = &fates.heads.items[i];
        struct group *group = count_lost(study, head->block, false);
        amount_add(&group->held, head->held);
        group->cycles += head->in_cycle;
    }
    fates_free(&fates);
}

static void count_reclaimed(struct study *study, const struct reclaimed *reclaimed)
{
    if (reclaimed->seen.blocks == 0)
        return;
    struct rule *rule = rule_for(study, reclaimed->site, reclaimed->indirect);
    if (rule) {
        amount_add(&rule->matched, reclaimed->seen);
        amount_add(&study->findings->suppressed, reclaimed->seen);
        return;
    }
    struct share *share = share_for(study, reclaimed->site, reclaimed->indirect);
    struct group *group = share->group;
    amount_add(&share->amount, reclaimed->seen);
    amount_add(&group->seen, reclaimed->seen);
    amount_add(&group->reclaimed, reclaimed->seen);
    amount_add(&study->examined->lost, reclaimed->seen);
    group->cycles += reclaimed->cycles;
    group->estimate.bytes += (double)reclaimed->estimate.bytes;
    group->estimate.blocks += (double)reclaimed->estimate.blocks;
}

static void count_retained(struct study *study)
{
    struct examined *examined = study->examined;
    retention_find(&examined->retention, &study->graph);
    retention_trim(&examined->retention, study->graph.snapshot);
    examined->reachable = examined->retention.top->retained;
    for (uint32_t node = study->graph.block_count; node < study->graph.node_count; node++)
        examined->reachable.bytes -= graph_holder(&study->graph, node)->own_bytes;
}

static void examine(struct study *study)
{
    struct findings *findings = study->findings;
    const struct graph *graph = &study->graph;
    const struct snapshot *snapshot = graph->snapshot;
    const char *label = findings_process_label(&snapshot->process);
    for (size_t i = 0; i < snapshot->incomplete.count; i++)
        findings_add_gap(findings, text_format("%s: %s", label, snapshot->incomplete.items[i]));
    bool roots_known = snapshot->incomplete.count == 0;
    findings->inexact |= !snapshot_is_exact(snapshot);

    ARRAY_APPEND(findings->processes, (struct examined){.process = snapshot->process});
    study->examined = &findings->processes.items[findings->processes.count - 1];
    struct test *test = test_for(study, NULL);
    if (!roots_known)
        test->gap = findings->incomplete.items[findings->incomplete.count - 1];
    if (!findings->pid)
        findings->pid = snapshot->process.pid;
    study->notes = memory_zeroed(graph->origins.values.count, sizeof *study->notes);
    if (findings->want_lost || findings->want_live)
        count_blocks(study, roots_known);
    for (size_t i = 0; findings->want_lost && i < snapshot->reclaimed.count; i++)
        count_reclaimed(study, &snapshot->reclaimed.items[i]);
    if (findings->want_retention)
        count_retained(study);
    free(study->notes);

    struct amount reachable = study->examined->reachable;
    amount_add(&findings->reachable, reachable);
    if (roots_known) {
        for (uint32_t block = 0; block < graph->block_count; block++)
            amount_add(&findings->unreachable, graph_amount(graph, block));
        findings->unreachable.bytes -= reachable.bytes;
        findings->unreachable.blocks -= reachable.blocks;
    }
    /* A snapshot taken at exit may count its reachable blocks instead of listing them. */
    amount_add(&findings->reachable,
               (struct amount){snapshot_counter(snapshot, "reachable_bytes"),
                               snapshot_counter(snapshot, "reachable_blocks")});
}

bool findings_add(struct findings *findings, struct snapshot *snapshot, struct failure *failure)
{
    struct study study = {.findings = findings};
    struct failure rule_failure;
    bool ok = graph_read(&study.graph, snapshot,
                         findings->want_retention ? GRAPH_HOLDERS : GRAPH_REACHABILITY, failure);
    suppressions_add(&study.own_rules, "leak:*tls_get_addr*", &rule_failure);
    if (ok && !suppressions_add(&study.own_rules, snapshot->suppressions.items, &rule_failure))
        ok = failure_set(failure, "__lsan_default_suppressions: %s", rule_failure.reason);
    if (ok) {
        examine(&study);
        conduct_add(&findings->conduct, snapshot);
    }
    suppressions_free(&study.own_rules);
    graph_free(&study.graph);
    return ok;
}
