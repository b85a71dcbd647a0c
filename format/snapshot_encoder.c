#include "format/snapshot_encoder.h"

#include <string.h>

enum {
    HEADER_BYTES = 8,
    CHECKSUM_BYTES = 4,
    MAX_NUMBER_BYTES = 10,
    MAX_ENTRY_BYTES = 6 * MAX_NUMBER_BYTES,
};

static const uint32_t crc_polynomial = 0xedb88320;

/* Table k advances a byte's remainder over k further zero bytes, so eight are summed at once. */
static void fill_crc_table(uint32_t table[8][256])
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = (remainder >> 1) ^ (remainder & 1 ? crc_polynomial : 0);
            table[k][byte] = remainder;
        }
    }
}

static void add_to_checksum(struct snapshot_encoder *encoder, const uint8_t *bytes, size_t count)
{
    uint32_t crc = ~encoder->checksum;
    for (; count >= 8; bytes += 8, count -= 8) {
        uint32_t next = 0;
        for (int i = 0; i < 8; i++)
            next ^= encoder->crc_table[7 - i][bytes[i] ^ (uint8_t)((uint64_t)crc >> (8 * i))];
        crc = next;
    }
    for (size_t i = 0; i < count; i++)
        crc = encoder->crc_table[0][bytes[i] ^ (uint8_t)crc] ^ (crc >> 8);
    encoder->checksum = ~crc;
}

static void store_u32(uint8_t *to, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)(value >> (8 * i));
}

static void send_bytes(struct snapshot_encoder *encoder, const void *bytes, size_t count)
{
    if (!encoder->failed && !encoder->sink(encoder->context, bytes, count))
        encoder->failed = true;
}

static void send_record(struct snapshot_encoder *encoder)
{
    if (!encoder->record_open)
        return;
    size_t bytes = HEADER_BYTES + encoder->payload_bytes;
    store_u32(encoder->record, encoder->tag);
    store_u32(encoder->record + 4, (uint32_t)encoder->payload_bytes);
    add_to_checksum(encoder, encoder->record, bytes);
    store_u32(encoder->record + bytes, encoder->checksum);
    send_bytes(encoder, encoder->record, bytes + CHECKSUM_BYTES);
    encoder->record_open = false;
}

void snapshot_encoder_start(struct snapshot_encoder *encoder, snapshot_sink_fn *sink, void *context)
{
    encoder->sink = sink;
    encoder->context = context;
    encoder->failed = false;
    encoder->record_open = false;
    encoder->checksum = 0;
    encoder->payload_bytes = 0;
    encoder->block_address = 0;
    fill_crc_table(encoder->crc_table);

    uint8_t header[SNAPSHOT_MAGIC_BYTES + 4] = SNAPSHOT_MAGIC;
    store_u32(header + SNAPSHOT_MAGIC_BYTES, SNAPSHOT_VERSION);
    add_to_checksum(encoder, header, sizeof header);
    send_bytes(encoder, header, sizeof header);
}

bool snapshot_encoder_finish(struct snapshot_encoder *encoder)
{
    snapshot_put_record(encoder, SNAPSHOT_END);
    send_record(encoder);
    return !encoder->failed;
}

void snapshot_put_record(struct snapshot_encoder *encoder, uint32_t tag)
{
    send_record(encoder);
    encoder->record_open = true;
    encoder->tag = tag;
    encoder->payload_bytes = 0;
}

void snapshot_put_encoded(struct snapshot_encoder *encoder, const void *bytes, size_t count)
{
    if (count > SNAPSHOT_MAX_PAYLOAD_BYTES - encoder->payload_bytes) {
        encoder->failed = true;
    } else if (count > 0) {
        memcpy(encoder->record + HEADER_BYTES + encoder->payload_bytes, bytes, count);
        encoder->payload_bytes += count;
    }
}

void snapshot_put_number(struct snapshot_encoder *encoder, uint64_t number)
{
    do {
        if (encoder->payload_bytes == SNAPSHOT_MAX_PAYLOAD_BYTES) {
            encoder->failed = true;
            return;
        }
        uint8_t more = number > 0x7f ? 0x80 : 0;
        encoder->record[HEADER_BYTES + encoder->payload_bytes++] = (uint8_t)number | more;
        number >>= 7;
    } while (number != 0);
}

void snapshot_put_bytes(struct snapshot_encoder *encoder, const void *bytes, size_t count)
{
    if (count > SNAPSHOT_MAX_STRING_BYTES)
        count = SNAPSHOT_MAX_STRING_BYTES;
    snapshot_put_number(encoder, count);
    snapshot_put_encoded(encoder, bytes, count);
}

void snapshot_put_string(struct snapshot_encoder *encoder, const char *text)
{
    snapshot_put_bytes(encoder, text, strlen(text));
}

static void make_room_for_entry(struct snapshot_encoder *encoder, enum snapshot_tag tag)
{
    if (!encoder->record_open || encoder->tag != tag ||
        encoder->payload_bytes > SNAPSHOT_MAX_PAYLOAD_BYTES - MAX_ENTRY_BYTES)
        snapshot_put_record(encoder, tag);
}

void snapshot_put_block(struct snapshot_encoder *encoder, const struct snapshot_block *block)
{
    make_room_for_entry(encoder, SNAPSHOT_HEAP);
    snapshot_put_number(encoder, (block->address - encoder->block_address) << 1);
    encoder->block_address = block->address;
    snapshot_put_number(encoder, block->flags);
    snapshot_put_number(encoder, block->slot_bytes);
    if (block->flags & SNAPSHOT_BLOCK_REQUESTED)
        snapshot_put_number(encoder, block->requested_bytes);
    if (block->flags & SNAPSHOT_BLOCK_SITE)
        snapshot_put_number(encoder, block->site);
    if (block->flags & SNAPSHOT_BLOCK_WEIGHT)
        snapshot_put_number(encoder, block->weight_bytes);
}

void snapshot_put_edge(struct snapshot_encoder *encoder, uint64_t target, uint64_t offset)
{
    uint64_t distance = target - encoder->block_address;
    uint64_t zigzag = target < encoder->block_address ? ~(distance << 1) : distance << 1;
    make_room_for_entry(encoder, SNAPSHOT_HEAP);
    snapshot_put_number(encoder, zigzag << 1 | 1);
    snapshot_put_number(encoder, offset);
}

void snapshot_put_root(struct snapshot_encoder *encoder, const struct snapshot_root *root)
{
    make_room_for_entry(encoder, SNAPSHOT_ROOTS);
    snapshot_put_number(encoder, root->kind);
    snapshot_put_number(encoder, root->target);
    snapshot_put_number(encoder, root->address);
    snapshot_put_number(encoder, root->owner);
    snapshot_put_number(encoder, root->detail);
    snapshot_put_number(encoder, root->code_address);
}
