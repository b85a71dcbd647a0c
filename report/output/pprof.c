#include "report/output/pprof.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "report/support/text.h"

/* Field numbers, from pprof's profile.proto. Mappings, locations and functions start with an id. */
enum { FIELD_ID = 1 };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
};
enum { VALUE_TYPE = 1, VALUE_UNIT = 2 };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3 };
enum { MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6 };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

typedef ARRAY(uint8_t) message;

/* A repeated field may be split up, so each item joins the profile when it is first needed. */
struct writer {
    message profile;
    struct table strings;
    struct table mappings;
    struct table functions;
    struct table locations;
};

static void put_varint(message *to, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        ARRAY_APPEND(*to, (uint8_t)(number | 0x80));
    ARRAY_APPEND(*to, (uint8_t)number);
}

static void put_number(message *to, unsigned field, uint64_t number)
{
    put_varint(to, field << 3 | WIRE_NUMBER);
    put_varint(to, number);
}

static void put_bytes(message *to, unsigned field, const void *bytes, size_t count)
{
    put_varint(to, field << 3 | WIRE_BYTES);
    put_varint(to, count);
    for (size_t i = 0; i < count; i++)
        ARRAY_APPEND(*to, ((const uint8_t *)bytes)[i]);
}

static void put_and_free(message *to, unsigned field, message *part)
{
    put_bytes(to, field, part->items, part->count);
    free(part->items);
}

/* Numbers the keys from 1, and returns whether this one is new. */
static bool assign_id(struct table *table, const void *key, size_t key_bytes, uint64_t *id)
{
    bool added;
    uint64_t *stored = table_get(table, key, key_bytes, sizeof *stored, &added);
    if (added)
        *stored = table->values.count;
    *id = *stored;
    return added;
}

static uint64_t string_index(struct writer *writer, const char *text)
{
    uint64_t id;
    if (assign_id(&writer->strings, text, strlen(text), &id))
        put_bytes(&writer->profile, PROFILE_STRING, text, strlen(text));
    return id - 1;
}

static uint64_t mapping_id(struct writer *writer, const struct frame *frame)
{
    const char *key[] = {frame->module, frame->build_id};
    uint64_t id;
    if (assign_id(&writer->mappings, key, sizeof key, &id)) {
        message mapping = {0};
        put_number(&mapping, FIELD_ID, id);
        put_number(&mapping, MAPPING_LIMIT, (uint64_t)1 << 48);
        put_number(&mapping, MAPPING_FILE, string_index(writer, frame->module));
        put_number(&mapping, MAPPING_BUILD_ID, string_index(writer, frame->build_id));
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
            put_number(&mapping, field, true);
        put_and_free(&writer->profile, PROFILE_MAPPING, &mapping);
    }
    return id;
}

static uint64_t function_id(struct writer *writer, const struct frame *frame)
{
    const char *key[] = {frame_name(frame), frame->file};
    uint64_t id;
    if (assign_id(&writer->functions, key, sizeof key, &id)) {
        message function = {0};
        put_number(&function, FIELD_ID, id);
        put_number(&function, FUNCTION_NAME, string_index(writer, key[0]));
        put_number(&function, FUNCTION_FILE, string_index(writer, frame->file));
        put_and_free(&writer->profile, PROFILE_FUNCTION, &function);
    }
    return id;
}

/* One call, with the frames that were inlined into it. */
static uint64_t location_id(struct writer *writer, const struct frame *const *frames, size_t count)
{
    uint64_t id;
    if (assign_id(&writer->locations, frames, count * sizeof(void *), &id)) {
        message location = {0};
        put_number(&location, FIELD_ID, id);
        if (*frames[0]->module)
            put_number(&location, LOCATION_MAPPING, mapping_id(writer, frames[0]));
        put_number(&location, LOCATION_ADDRESS, frames[0]->offset);
        for (size_t i = 0; i < count; i++) {
            message line = {0};
            put_number(&line, LINE_FUNCTION, function_id(writer, frames[i]));
            put_number(&line, LINE_NUMBER, frames[i]->line);
            put_and_free(&location, LOCATION_LINE, &line);
        }
        put_and_free(&writer->profile, PROFILE_LOCATION, &location);
    }
    return id;
}

static void put_sample(struct writer *writer, const struct stack *stack, struct amount amount,
                       const char *kind)
{
    message sample = {0};
    for (size_t start = 0, end = 0; end < stack->count; end++) {
        if (stack->frames[end]->inlined)
            continue;
        put_number(&sample, SAMPLE_LOCATION,
                   location_id(writer, stack->frames + start, end + 1 - start));
        start = end + 1;
    }
    put_number(&sample, SAMPLE_VALUE, amount.blocks);
    put_number(&sample, SAMPLE_VALUE, amount.bytes);

    message size = {0};
    put_number(&size, LABEL_KEY, string_index(writer, "bytes"));
    put_number(&size, LABEL_NUMBER, amount.blocks ? amount.bytes / amount.blocks : 0);
    put_and_free(&sample, SAMPLE_LABEL, &size);
    if (kind) {
        message label = {0};
        put_number(&label, LABEL_KEY, string_index(writer, "kind"));
        put_number(&label, LABEL_TEXT, string_index(writer, kind));
        put_and_free(&sample, SAMPLE_LABEL, &label);
    }
    put_and_free(&writer->profile, PROFILE_SAMPLE, &sample);
}

static void put_samples(struct writer *writer, const struct profile *profile, bool lost)
{
    /* pprof takes the first mapping for the executable. */
    for (size_t i = 0; i < profile->groups.count && writer->mappings.values.count == 0; i++) {
        const struct stack *stack = profile->groups.items[i]->stack;
        for (size_t depth = 0; depth < stack->count; depth++)
            if (stack->frames[depth]->in_executable)
                mapping_id(writer, stack->frames[depth]);
    }
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct group *group = profile->groups.items[i];
        const char *kind = group->indirect ? "indirect" : "direct";
        put_sample(writer, group->stack, group_amount(group), lost ? kind : NULL);
    }
    if (profile->unexplained.blocks > 0) {
        struct frame stand_in = frame_blank();
        stand_in.function = text_from(PROFILE_UNEXPLAINED);
        const struct frame *frame = frame_intern(&stand_in);
        put_sample(writer, stack_intern(&frame, 1), profile->unexplained, NULL);
    }
}

static void put_value_type(struct writer *writer, unsigned field, const char *type,
                           const char *unit)
{
    message value_type = {0};
    put_number(&value_type, VALUE_TYPE, string_index(writer, type));
    put_number(&value_type, VALUE_UNIT, string_index(writer, unit));
    put_and_free(&writer->profile, field, &value_type);
}

static void put_comment(struct writer *writer, const char *text)
{
    uint64_t index = string_index(writer, text);
    put_number(&writer->profile, PROFILE_COMMENT, index);
}

static void write_gzipped(FILE *stream, const message *content)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream zlib = {.next_in = content->items, .avail_in = (uInt)content->count};
    if (deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        message_die(STATUS_FAILED, "out of memory");
    for (int result = Z_OK; result == Z_OK;) {
        uint8_t piece[1 << 14];
        zlib.next_out = piece;
        zlib.avail_out = sizeof piece;
        result = deflate(&zlib, Z_FINISH);
        fwrite(piece, 1, sizeof piece - zlib.avail_out, stream);
    }
    deflateEnd(&zlib);
}

void pprof_write(FILE *stream, const struct findings *findings, bool lost)
{
    struct writer writer = {0};
    string_index(&writer, "");
    put_value_type(&writer, PROFILE_SAMPLE_TYPE, lost ? "lost_objects" : "inuse_objects", "count");
    put_value_type(&writer, PROFILE_SAMPLE_TYPE, lost ? "lost_space" : "inuse_space", "bytes");
    put_value_type(&writer, PROFILE_PERIOD_TYPE, "space", "bytes");
    if (findings->processes.count > 0) {
        const struct process *process = &findings->processes.items[0].process;
        put_number(&writer.profile, PROFILE_TIME, process->time_ns);
        put_number(&writer.profile, PROFILE_PERIOD, process->sample_bytes);
        if (process->sample_bytes > 1)
            put_comment(&writer, "Values are estimates from sampled stacks, in slot bytes.");
    }
    for (size_t i = 0; i < findings->incomplete.count; i++)
        put_comment(&writer, text_format("Incomplete: %s", findings->incomplete.items[i]));
    put_samples(&writer, lost ? &findings->lost : &findings->live, lost);
    write_gzipped(stream, &writer.profile);
    free(writer.profile.items);
    table_free(&writer.strings);
    table_free(&writer.mappings);
    table_free(&writer.functions);
    table_free(&writer.locations);
}
