#include "report/snapshot/save.h"

#include <stdlib.h>
#include <string.h>

#include "report/snapshot/records.h"
#include "report/symbols/symbols.h"

static bool write_to_stream(void *stream, const void *bytes, size_t count)
{
    fwrite(bytes, 1, count, stream);
    return true;
}

static void copy_record(void *encoder, struct record *record)
{
    if (record->tag == SNAPSHOT_CODE_SYMBOL || record->tag == SNAPSHOT_DATA_SYMBOL)
        return;
    snapshot_put_record(encoder, record->tag);
    snapshot_put_encoded(encoder, record->next, (size_t)(record->end - record->next));
}

static void put_code_symbol(struct snapshot_encoder *encoder, const struct code_symbol *code)
{
    /* Deeply inlined templates could overflow a record, so their names share its room. */
    const struct stack *stack = code->frames;
    size_t longest = SNAPSHOT_MAX_PAYLOAD_BYTES / (4 * stack->count) - 32;
    snapshot_put_record(encoder, SNAPSHOT_CODE_SYMBOL);
    snapshot_put_number(encoder, code->module);
    snapshot_put_number(encoder, code->address);
    snapshot_put_number(encoder, stack->count);
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        snapshot_put_bytes(encoder, frame->function, strnlen(frame->function, longest));
        snapshot_put_bytes(encoder, frame->file, strnlen(frame->file, longest));
        snapshot_put_number(encoder, frame->line);
    }
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        snapshot_put_bytes(encoder, frame->linkage_name, strnlen(frame->linkage_name, longest));
        snapshot_put_bytes(encoder, frame->compiler, strnlen(frame->compiler, longest));
    }
}

static void put_variable(struct snapshot_encoder *encoder, const struct symbol *variable)
{
    if (!variable->name)
        return;
    snapshot_put_record(encoder, SNAPSHOT_DATA_SYMBOL);
    snapshot_put_number(encoder, variable->start);
    snapshot_put_number(encoder, variable->bytes);
    snapshot_put_string(encoder, variable->name);
}

static void put_symbols(struct snapshot_encoder *encoder, const struct graph *graph)
{
    struct snapshot *snapshot = graph->snapshot;
    for (size_t i = 0; i < graph->origins.values.count; i++)
        symbols_site(snapshot, ((struct origin *)graph->origins.values.items[i])->site);
    for (size_t i = 0; i < snapshot->reclaimed.count; i++)
        symbols_site(snapshot, snapshot->reclaimed.items[i].site);
    for (size_t i = 0; i < snapshot->uses.count; i++)
        symbols_site(snapshot, snapshot->uses.items[i].site);
    for (size_t i = 0; i < snapshot->descriptors.count; i++)
        symbols_site(snapshot, snapshot->descriptors.items[i].site);
    for (size_t i = 0; i < snapshot->code_symbols.values.count; i++) {
        const struct code_symbol *code = snapshot->code_symbols.values.items[i];
        if (code->frames)
            put_code_symbol(encoder, code);
    }
    for (uint32_t node = graph->block_count; node < graph->node_count; node++)
        put_variable(encoder, &graph_holder(graph, node)->variable);
    for (size_t i = 0; i < graph->origins.values.count; i++)
        put_variable(encoder, &((struct origin *)graph->origins.values.items[i])->vtable);
}

bool save_snapshot(const struct graph *graph, FILE *stream, struct failure *failure)
{
    struct snapshot_encoder *encoder = memory_zeroed(1, sizeof *encoder);
    snapshot_encoder_start(encoder, write_to_stream, stream);
    bool ok = records_each(graph->snapshot->fd, copy_record, encoder, failure);
    if (ok) {
        put_symbols(encoder, graph);
        ok = snapshot_encoder_finish(encoder) || failure_set(failure, "a record is too large");
    }
    free(encoder);
    return ok;
}
