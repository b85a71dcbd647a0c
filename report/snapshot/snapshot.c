#include "report/snapshot/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/snapshot/records.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

struct site *snapshot_site(struct snapshot *snapshot, uint64_t id)
{
    return id ? table_get(&snapshot->sites, &id, sizeof id, sizeof(struct site), NULL) : NULL;
}

struct code_symbol *snapshot_code_symbol(struct snapshot *snapshot, uint64_t module,
                                         uint64_t address)
{
    uint64_t key[] = {module, address};
    struct code_symbol *code =
        table_get(&snapshot->code_symbols, key, sizeof key, sizeof *code, NULL);
    code->module = module;
    code->address = address;
    return code;
}

static void read_process(struct snapshot *snapshot, struct record *record)
{
    struct process *process = &snapshot->process;
    process->pid = record_number(record);
    process->parent_pid = record_number(record);
    process->time_ns = record_number(record);
    process->flags = record_number(record);
    process->sample_bytes = record_number(record);
    process->executable = record_text(record);
    process->command_line = record_text(record);
}

static void read_incomplete(struct snapshot *snapshot, struct record *record)
{
    ARRAY_APPEND(snapshot->incomplete, record_text(record));
}

static void read_statistic(struct snapshot *snapshot, struct record *record)
{
    struct statistic statistic = {.name = record_text(record)};
    if (record->tag == SNAPSHOT_COUNTER)
        statistic.number = record_number(record);
    else
        statistic.word = record_text(record);
    ARRAY_APPEND(snapshot->statistics, statistic);
}

static void read_stalls(struct snapshot *snapshot, struct record *record)
{
    struct stall_bucket bucket;
    bucket.from_ns = record_number(record);
    bucket.to_ns = record_number(record);
    bucket.count = record_number(record);
    ARRAY_APPEND(snapshot->stalls, bucket);
}

static void read_stand_down(struct snapshot *snapshot, struct record *record)
{
    struct stand_down stand_down;
    stand_down.reason = record_text(record);
    stand_down.cycles = record_number(record);
    stand_down.holds = record_number(record) != 0;
    ARRAY_APPEND(snapshot->stand_downs, stand_down);
}

static void read_module(struct snapshot *snapshot, struct record *record)
{
    uint64_t id = record_number(record);
    struct module *module = table_get(&snapshot->modules, &id, sizeof id, sizeof *module, NULL);
    module->flags = record_number(record);
    module->start = record_number(record);
    module->end = record_number(record);
    module->bias = record_number(record);
    size_t count;
    const char *bytes = record_bytes(record, &count);
    module->build_id = text_hex(bytes, count);
    bytes = record_bytes(record, &count);
    module->name = text_from_bytes(bytes, count);
    free(module->path);
    module->path = memory_checked(strndup(bytes, count));
}

static void read_site(struct snapshot *snapshot, struct record *record)
{
    struct site *site = snapshot_site(snapshot, record_number(record));
    uint64_t count = record_number(record);
    if (!site || site->frames || count > SNAPSHOT_MAX_FRAMES) {
        record->bad = true;
        return;
    }
    site->frame_count = count;
    site->frames = memory_zeroed(count, sizeof *site->frames);
    for (size_t i = 0; i < count; i++) {
        site->frames[i].module = record_number(record);
        site->frames[i].return_address = record_number(record);
    }
    site->test = record_has_more(record) ? record_text(record) : NULL;
}

static struct amount read_amount(struct record *record)
{
    uint64_t blocks = record_number(record);
    return (struct amount){record_number(record), blocks};
}

static void read_site_use(struct snapshot *snapshot, struct record *record)
{
    struct site_use use = {.site = snapshot_site(snapshot, record_number(record))};
    use.allocated = read_amount(record);
    use.at_peak = read_amount(record);
    ARRAY_APPEND(snapshot->uses, use);
}

static void read_bad_call(struct snapshot *snapshot, struct record *record)
{
    snapshot->bad_call.message = record_text(record);
    snapshot->bad_call.is_double_free = record_number(record) != 0;
    for (size_t i = 0; i < MISUSE_STACK_COUNT; i++)
        snapshot->bad_call.sites[i] = snapshot_site(snapshot, record_number(record));
}

static void read_descriptor(struct snapshot *snapshot, struct record *record)
{
    struct descriptor descriptor = {.number = record_number(record)};
    descriptor.site = snapshot_site(snapshot, record_number(record));
    descriptor.target = record_text(record);
    ARRAY_APPEND(snapshot->descriptors, descriptor);
}

static void read_reclaimed(struct snapshot *snapshot, struct record *record)
{
    struct reclaimed reclaimed;
    reclaimed.site = snapshot_site(snapshot, record_number(record));
    reclaimed.indirect = record_number(record) != 0;
    reclaimed.seen = read_amount(record);
    reclaimed.estimate = read_amount(record);
    reclaimed.cycles = record_has_more(record) ? record_number(record) : 0;
    ARRAY_APPEND(snapshot->reclaimed, reclaimed);
}

static void set_name(struct table *names, uint64_t key, const char *name)
{
    *(const char **)table_get(names, &key, sizeof key, sizeof name, NULL) = name;
}

static void read_thread(struct snapshot *snapshot, struct record *record)
{
    uint64_t id = record_number(record);
    set_name(&snapshot->thread_names, id, record_text(record));
}

static void read_mapping(struct snapshot *snapshot, struct record *record)
{
    uint64_t start = record_number(record);
    record_number(record);
    set_name(&snapshot->mapping_names, start, record_text(record));
}

static void read_precise_heap(struct snapshot *snapshot, struct record *record)
{
    struct precise_heap heap;
    heap.id = record_number(record);
    heap.used_bytes = record_number(record);
    heap.mapped_bytes = record_number(record);
    heap.collections = record_number(record);
    heap.name = record_text(record);
    ARRAY_APPEND(snapshot->precise_heaps, heap);
}

static void read_suppressions(struct snapshot *snapshot, struct record *record)
{
    size_t count;
    const char *bytes = record_bytes(record, &count);
    for (size_t i = 0; i < count; i++)
        ARRAY_APPEND(snapshot->suppressions, bytes[i]);
}

static void read_code_symbol(struct snapshot *snapshot, struct record *record)
{
    uint64_t module = record_number(record);
    struct code_symbol *code = snapshot_code_symbol(snapshot, module, record_number(record));
    uint64_t count = record_number(record);
    if (code->stored || count > BINARY_MAX_INLINE_DEPTH) {
        record->bad = true;
        return;
    }
    code->stored_count = count;
    code->stored = memory_zeroed(count, sizeof *code->stored);
    for (size_t i = 0; i < count; i++) {
        code->stored[i] = frame_blank();
        code->stored[i].function = demangle_finish_rust(record_text(record));
        code->stored[i].file = record_text(record);
        code->stored[i].line = (uint32_t)record_number(record);
    }
    for (size_t i = 0; i < count && record_has_more(record); i++) {
        code->stored[i].linkage_name = record_text(record);
        code->stored[i].compiler = record_text(record);
    }
}

static void read_data_symbol(struct snapshot *snapshot, struct record *record)
{
    struct symbol symbol;
    symbol.start = record_number(record);
    symbol.bytes = record_number(record);
    symbol.name = symbol.linkage_name = record_text(record);
    ARRAY_APPEND(snapshot->variables, symbol);
}

static void read_shelved(struct snapshot *snapshot, struct record *record)
{
    struct shelved run = {.start = record_number(record)};
    size_t count = snapshot->shelved.count;
    if (__builtin_add_overflow(run.start, record_number(record), &run.end) ||
        (count && run.start < snapshot->shelved.items[count - 1].end))
        record->bad = true;
    else
        ARRAY_APPEND(snapshot->shelved, run);
}

uint64_t snapshot_shelved_bytes(const struct snapshot *snapshot, uint64_t start, uint64_t bytes)
{
    const struct shelved *runs = snapshot->shelved.items;
    size_t low = 0, high = snapshot->shelved.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (runs[middle].end <= start)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t end = start + bytes, total = 0;
    for (; low < snapshot->shelved.count && runs[low].start < end; low++)
        total += (runs[low].end < end ? runs[low].end : end) -
                 (runs[low].start > start ? runs[low].start : start);
    return total;
}

static void read_record(void *snapshot, struct record *record)
{
    static void (*const readers[])(struct snapshot *, struct record *) = {
        [SNAPSHOT_PROCESS] = read_process,
        [SNAPSHOT_INCOMPLETE] = read_incomplete,
        [SNAPSHOT_COUNTER] = read_statistic,
        [SNAPSHOT_SETTING] = read_statistic,
        [SNAPSHOT_STALLS] = read_stalls,
        [SNAPSHOT_STAND_DOWN] = read_stand_down,
        [SNAPSHOT_MODULE] = read_module,
        [SNAPSHOT_SITE] = read_site,
        [SNAPSHOT_RECLAIMED] = read_reclaimed,
        [SNAPSHOT_THREAD] = read_thread,
        [SNAPSHOT_MAPPING] = read_mapping,
        [SNAPSHOT_PRECISE_HEAP] = read_precise_heap,
        [SNAPSHOT_SUPPRESSIONS] = read_suppressions,
        [SNAPSHOT_CODE_SYMBOL] = read_code_symbol,
        [SNAPSHOT_DATA_SYMBOL] = read_data_symbol,
        [SNAPSHOT_SITE_USE] = read_site_use,
        [SNAPSHOT_BAD_CALL] = read_bad_call,
        [SNAPSHOT_DESCRIPTOR] = read_descriptor,
        [SNAPSHOT_SHELVED] = read_shelved,
    };
    if (record->tag < sizeof readers / sizeof *readers && readers[record->tag])
        readers[record->tag](snapshot, record);
}

static int compare_variables(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return COMPARE(a->start, b->start);
}

bool snapshot_read(struct snapshot *snapshot, int fd, struct failure *failure)
{
    *snapshot = (struct snapshot){.fd = fd};
    if (!records_each(fd, read_record, snapshot, failure))
        return false;
    ARRAY_APPEND(snapshot->suppressions, '\0');
    ARRAY_SORT(snapshot->variables, compare_variables);
    return true;
}

void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->modules.values.count; i++)
        free(((struct module *)snapshot->modules.values.items[i])->path);
    for (size_t i = 0; i < snapshot->sites.values.count; i++)
        free(((struct site *)snapshot->sites.values.items[i])->frames);
    for (size_t i = 0; i < snapshot->code_symbols.values.count; i++)
        free(((struct code_symbol *)snapshot->code_symbols.values.items[i])->stored);
    free(snapshot->incomplete.items);
    free(snapshot->statistics.items);
    free(snapshot->stalls.items);
    free(snapshot->stand_downs.items);
    free(snapshot->reclaimed.items);
    free(snapshot->precise_heaps.items);
    free(snapshot->uses.items);
    free(snapshot->descriptors.items);
    free(snapshot->shelved.items);
    free(snapshot->variables.items);
    free(snapshot->suppressions.items);
    table_free(&snapshot->modules);
    table_free(&snapshot->sites);
    table_free(&snapshot->code_symbols);
    table_free(&snapshot->thread_names);
    table_free(&snapshot->mapping_names);
    close(snapshot->fd);
}

uint64_t snapshot_counter(const struct snapshot *snapshot, const char *name)
{
    for (size_t i = 0; i < snapshot->statistics.count; i++)
        if (strcmp(snapshot->statistics.items[i].name, name) == 0)
            return snapshot->statistics.items[i].number;
    return 0;
}

const char *snapshot_precise_heap_label(const struct precise_heap *heap)
{
    return *heap->name ? text_format("precise heap \"%s\"", heap->name)
                       : text_format("precise heap %" PRIu64, heap->id);
}
