/* A libFuzzer target. Each input is tried as a snapshot, a record, a baseline and a suppression
 * file, and whatever is accepted goes through every analysis and output format. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "report/analysis/baseline_file.h"
#include "report/output/folded.h"
#include "report/output/holders_text.h"
#include "report/output/html.h"
#include "report/output/junit.h"
#include "report/output/leaks_json.h"
#include "report/output/leaks_text.h"
#include "report/output/pprof.h"
#include "report/output/prometheus.h"
#include "report/output/sarif.h"
#include "report/output/service_json.h"
#include "report/output/service_text.h"
#include "report/output/stats_text.h"
#include "report/service/recollection.h"
#include "report/service/record_reader.h"
#include "report/snapshot/save.h"
#include "report/support/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct failure failure;

/* Otherwise hardly any mutation would get past the framing. */
static void repair_checksums(char *bytes, size_t size)
{
    size_t place = SNAPSHOT_MAGIC_BYTES + 4;
    uint32_t checksum = size < place ? 0 : (uint32_t)crc32(0, (Bytef *)bytes, (uInt)place);
    for (uint32_t length; place + 12 <= size; place += 12 + (size_t)length) {
        memcpy(&length, bytes + place + 4, sizeof length);
        if (length > size - place - 12)
            return;
        checksum = (uint32_t)crc32(checksum, (Bytef *)bytes + place, 8 + length);
        memcpy(bytes + place + 8 + length, &checksum, sizeof checksum);
    }
}

static void write_findings(const struct page *page, struct snapshot *snapshot)
{
    struct findings findings = {
        .want_lost = true, .want_live = true, .want_retention = true, .program = "shop"};
    if (findings_add(&findings, snapshot, &failure)) {
        findings_finish(&findings, &(struct baseline){0});
        leaks_text_write(page, &findings, "");
        holders_text_write_top(page, &findings);
        leaks_json_write(page->stream, &findings);
        json_write_top(page->stream, &findings);
        pprof_write(page->stream, &findings, true);
        folded_write(page->stream, &findings.live);
        html_write(page->stream, &findings, true);
        sarif_write(page->stream, &findings);
        junit_write(page->stream, &findings, page);
        suppressions_write(page->stream, &findings.lost);
        struct baseline found = baseline_of(&findings.lost, NULL);
        baseline_file_write(&found, page->stream);
        baseline_free(&found);
    }
    findings_free(&findings);
}

static void write_from_graph(const struct page *page, struct graph *graph)
{
    bool *chosen = paths_choose_by_function(graph, "main");
    struct paths paths;
    paths_find(&paths, graph, chosen, page->rows);
    holders_text_write_paths(page, graph->snapshot, &paths, "main", false);
    json_write_paths(page->stream, graph->snapshot, &paths);
    free(paths.found.items);
    free(chosen);
    save_snapshot(graph, page->stream, &failure);

    struct growth growth = {.processes[AGE_OLD] = graph->snapshot->process};
    growth_add(&growth, AGE_NEW, graph);
    growth_finish(&growth);
    holders_text_write_growth(page, &growth);
    json_write_growth(page->stream, &growth);
    growth_free(&growth);
}

/* Takes over the snapshot. */
static void write_service(void *page, struct snapshot *snapshot, enum record_ending ending)
{
    struct service service = {0};
    struct findings findings = {.want_lost = true, .want_live = true};
    bool has_findings = findings_add(&findings, snapshot, &failure);
    FILE *stream = ((struct page *)page)->stream;
    if (service_add(&service, snapshot, ending ? LIFE_EXITED : LIFE_KILLED, &failure)) {
        stats_text_write(page, &service);
        service_json_write_stats(stream, &service);
        prometheus_write(stream, &service);
        struct verdict verdict = verdict_of(&service);
        service_text_write_verdict(page, &verdict, "");
        verdict_free(&verdict);
        recollection_add(&findings, &service);
        findings_finish(&findings, &(struct baseline){0});
        service_text_write_held(page, &findings);
        if (has_findings)
            html_write(stream, &findings, true);
    }
    findings_free(&findings);
    service_free(&service);
}

static int scratch_with(const void *bytes, size_t size)
{
    int fd = file_create_scratch();
    file_write_all(fd, bytes, size);
    return fd;
}

/* A record is too long for the fuzzer to find, so the input is laid over a well-made one: its first
 * bytes are mixed into the header, and the whole is the current copy. */
static void try_record(struct page *page, const char *bytes, size_t size)
{
    struct record_header header = {RECORD_MAGIC, RECORD_VERSION, 1,
                                   .seats = {{.bytes = (uint32_t)size}}};
    header.seats[0].check = record_seat_check(header.seats[0]);
    bool is_snapshot =
        size >= SNAPSHOT_MAGIC_BYTES && !memcmp(bytes, SNAPSHOT_MAGIC, SNAPSHOT_MAGIC_BYTES);
    for (size_t i = 0; !is_snapshot && i < size && i < sizeof header; i++)
        ((char *)&header)[i] = (char)(((char *)&header)[i] ^ bytes[i]);
    int fd = scratch_with(&header, sizeof header);
    uint64_t unseated;
    if (pwrite(fd, bytes, size, RECORD_HEADER_BYTES) >= 0 &&
        ftruncate(fd, (off_t)record_file_bytes(1)) == 0)
        record_reader_each(fd, write_service, page, &unseated, &failure);
    close(fd);
}

static void try_snapshot(char *bytes, size_t size)
{
    static struct page page = {.color = true, .rows = 10, .frames = 10, .depth = 10};
    if (!page.stream)
        page.stream = memory_checked(fopen("/dev/null", "w"));
    repair_checksums(bytes, size);
    try_record(&page, bytes, size);
    struct snapshot snapshot;
    if (!snapshot_read(&snapshot, scratch_with(bytes, size), &failure)) {
        snapshot_free(&snapshot);
        return;
    }
    write_findings(&page, &snapshot);
    struct graph graph;
    if (graph_read(&graph, &snapshot, GRAPH_OFFSETS, &failure))
        write_from_graph(&page, &graph);
    graph_free(&graph);
    write_service(&page, &snapshot, RECORD_NOT_ENDED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = memcpy(memory_zeroed(size + 1, 1), data, size);
    struct baseline baseline = {0};
    baseline_file_parse(&baseline, bytes, &failure);
    baseline_free(&baseline);

    struct suppressions suppressions = {0};
    suppressions_add(&suppressions, bytes, &failure);
    for (size_t i = 0; i < suppressions.rules.count; i++)
        suppressions_pattern_matches(suppressions.rules.items[i].pattern, bytes);
    suppressions_free(&suppressions);

    try_snapshot(bytes, size);
    free(bytes);
    return 0;
}
