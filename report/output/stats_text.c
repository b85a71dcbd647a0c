#include "report/output/stats_text.h"

#include <inttypes.h>
#include <string.h>

#include "report/output/account_text.h"
#include "report/output/service_text.h"
#include "report/service/health.h"
#include "report/service/kinds.h"
#include "report/support/text.h"

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static void put_headline(const struct page *page, const struct snapshot *snapshot, size_t others)
{
    page_put(page, INK_STRONG, "%s%s: %s heap, %s reclaimed in %s",
             findings_process_label(&snapshot->process),
             others ? text_format(" and %s", text_count(others, "more process")) : "",
             text_size(snapshot_counter(snapshot, "heap_bytes")),
             text_size(snapshot_counter(snapshot, "reclaimed_bytes")),
             text_count(snapshot_counter(snapshot, "cycles"), "cycle"));
    if (snapshot_counter(snapshot, "shelved_bytes"))
        page_put(page, INK_STRONG, ", %s shelved, %s brought back",
                 text_size(snapshot_counter(snapshot, "shelved_bytes")),
                 text_size(snapshot_counter(snapshot, "brought_back_bytes")));
    page_put(page, INK_PLAIN, "\n");
    for (size_t i = 0; i < snapshot->stand_downs.count; i++) {
        const struct stand_down *stand_down = &snapshot->stand_downs.items[i];
        page_put(page, INK_WARNING,
                 "%s:", stand_down->holds ? "Standing down" : "Stood down earlier");
        page_put(page, INK_PLAIN, " %s (%s skipped)\n", stand_down->reason,
                 text_count(stand_down->cycles, "cycle"));
    }
}

static void put_troubles(const struct page *page, const struct service *service)
{
    struct health health = health_of_service(service);
    if (health.condition == CONDITION_GROWING) {
        page_put(page, INK_WARNING, "Growing:");
        page_put(page, INK_PLAIN, " %s\n", health.cause);
    }
    page_put_unseen(page, service->unseen.items, service->unseen.count);
    if (verdict_applies(service)) {
        struct verdict verdict = verdict_of(service);
        service_text_write_verdict(&(struct page){page->stream, page->color, .rows = 0}, &verdict,
                                   "");
        verdict_free(&verdict);
        return;
    }
    for (size_t i = 0; i < service->absentees.count; i++)
        page_put_gaps(page, &service->absentees.items[i].reason, 1);
}

static const char *remark_on_account(const struct service *service)
{
    const char *when = service->is_recorded ? " at the last record" : "";
    if (service->members.count == 1)
        return when;
    return text_format("%s, in which a page counts for each process that shares it", when);
}

static void put_statistic(const struct page *page, const struct snapshot *snapshot,
                          const struct statistic *statistic)
{
    /* The account has shown these. */
    if (strncmp(statistic->name, "resident_", strlen("resident_")) == 0)
        return;
    struct statistic unknown = {statistic->name, "unknown", 0};
    if (strcmp(statistic->name, "live_bytes") == 0 && snapshot_counter(snapshot, "cycles") == 0)
        statistic = &unknown;
    page_put(page, INK_PLAIN, "  %-26s %16s", statistic->name,
             statistic->word ? statistic->word : text_number(statistic->number));
    if (ends_with(statistic->name, "_bytes") && statistic->number >= 1024)
        page_put(page, INK_FAINT, "  %s", text_size(statistic->number));
    else if (ends_with(statistic->name, "_ns") && statistic->number >= 1000)
        page_put(page, INK_FAINT, "  %s", text_duration(statistic->number));
    page_put(page, INK_PLAIN, "\n");
}

static void put_stalls(const struct page *page, const struct snapshot *snapshot)
{
    static const char bar[] = "########################################";
    uint64_t most = 0;
    for (size_t i = 0; i < snapshot->stalls.count; i++)
        if (snapshot->stalls.items[i].count > most)
            most = snapshot->stalls.items[i].count;
    page_put(page, INK_STRONG, "\nHistogram of stalls:%s\n", most ? "" : " none yet");
    for (size_t i = 0; i < snapshot->stalls.count; i++) {
        const struct stall_bucket *bucket = &snapshot->stalls.items[i];
        if (bucket->count == 0)
            continue;
        page_put(page, INK_PLAIN, "  %8s to %-8s %10s  ", text_duration(bucket->from_ns),
                 bucket->to_ns == UINT64_MAX ? "more" : text_duration(bucket->to_ns),
                 text_number(bucket->count));
        double share = (double)bucket->count / (double)most;
        page_put(page, INK_NAME, "%.*s\n", 1 + (int)(share * (sizeof bar - 2)), bar);
    }
}

static void put_precise_heaps(const struct page *page, const struct snapshot *snapshot)
{
    if (snapshot->precise_heaps.count > 0)
        page_put(page, INK_STRONG, "\nPrecise heaps:\n");
    for (size_t i = 0; i < snapshot->precise_heaps.count; i++) {
        const struct precise_heap *heap = &snapshot->precise_heaps.items[i];
        page_put(page, INK_NAME, "  %s", snapshot_precise_heap_label(heap));
        page_put(page, INK_PLAIN, ": %s in use, %s mapped, %s\n", text_size(heap->used_bytes),
                 text_size(heap->mapped_bytes), text_count(heap->collections, "collection"));
    }
}

void stats_text_write(const struct page *page, const struct service *service)
{
    struct snapshot merged = kinds_merge(service);
    struct account account = account_of_service(service);
    put_headline(page, &merged, service->members.count - 1);
    put_troubles(page, service);
    if (service->members.count > 1 || service->is_recorded)
        service_text_write_kinds(page, service);
    account_text_write(page, &account, remark_on_account(service));
    page_put(page, INK_PLAIN, "\n");
    for (size_t i = 0; i < merged.statistics.count; i++)
        put_statistic(page, &merged, &merged.statistics.items[i]);
    put_stalls(page, &merged);
    put_precise_heaps(page, &merged);
    snapshot_free(&merged);
}
