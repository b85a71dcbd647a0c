/* The formats are those of the Linux Standard Base, under "Exception Frames". */
#include "scan/unwind/data.h"

#include "base/os.h"

#include <string.h>

enum encoding {
    ENCODING_WORD = 0x00,
    ENCODING_UNSIGNED_4 = 0x03,
    ENCODING_UNSIGNED_8 = 0x04,
    ENCODING_SIGNED_4 = 0x0b,
    ENCODING_SIGNED_8 = 0x0c,
    ENCODING_FORMAT_MASK = 0x0f,
    ENCODING_FROM_INDEX = 0x30,
    ENCODING_OMITTED = 0xff,
};

/* More zeros than any instruction that is cut short can take as its operands. */
enum { PADDING_BYTES = 32, HEADER_BYTES = 128 };

/* Takes bytes from a readable range. Past its end it yields zeros, and says so. */
struct reader {
    struct range rest;
    bool failed;
};

struct description {
    struct range code;
    struct range factors; /* the alignment factors and the return address column, as encoded */
    struct range first_instructions, instructions;
    uint8_t version, address_encoding;
    bool augmented;
};

static struct reader open_reader(const struct module *module, uintptr_t start, size_t bytes)
{
    struct range whole = module->identity.range, range = {start, start + bytes};
    bool readable = range_holds(whole, start) && bytes <= whole.end - start;
    for (uintptr_t page = align_down(start, os_page_bytes()); readable && page < range.end;
         page += os_page_bytes())
        readable = os_is_readable(page);
    return readable ? (struct reader){range, false} : (struct reader){.failed = true};
}

static uintptr_t skip(struct reader *reader, size_t bytes)
{
    uintptr_t start = reader->rest.start;
    reader->failed |= bytes > range_bytes(reader->rest);
    reader->rest.start = reader->failed ? reader->rest.end : start + bytes;
    return start;
}

static uint64_t take(struct reader *reader, size_t bytes)
{
    uint64_t value = 0;
    uintptr_t start = skip(reader, bytes);
    if (start && !reader->failed)
        memcpy(&value, (const void *)start, bytes);
    return value;
}

static uint64_t take_leb128(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

/* The number alone, without the base that its encoding would add. */
static uint64_t take_encoded(struct reader *reader, uint64_t encoding)
{
    switch (encoding & ENCODING_FORMAT_MASK) {
    case ENCODING_UNSIGNED_4:
    case ENCODING_SIGNED_4:
        return take(reader, 4);
    case ENCODING_WORD:
    case ENCODING_UNSIGNED_8:
    case ENCODING_SIGNED_8:
        return take(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

/* What follows the length of a CIE or an FDE. */
static struct reader open_entry(const struct module *module, uintptr_t address)
{
    struct reader length = open_reader(module, address, sizeof(uint32_t));
    size_t bytes = take(&length, sizeof(uint32_t));
    if (length.failed || bytes > UNWIND_DATA_BYTES)
        return (struct reader){.failed = true};
    return open_reader(module, length.rest.end, bytes);
}

/* Returns the last FDE that starts at or before the address, or 0. */
static uintptr_t search_index(const struct module *module, uintptr_t address, uintptr_t *code_start)
{
    uintptr_t index = module->unwind_index;
    struct reader header = open_reader(module, index, 20);
    uint64_t version = take(&header, 1), frame_encoding = take(&header, 1),
             count_encoding = take(&header, 1), table_encoding = take(&header, 1);
    take_encoded(&header, frame_encoding);
    size_t high = (uint32_t)take_encoded(&header, count_encoding);
    if (header.failed || version != 1 ||
        table_encoding != (ENCODING_FROM_INDEX | ENCODING_SIGNED_4))
        return 0;

    uintptr_t found = 0, readable_page = 0;
    for (size_t low = 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        int32_t row[2];
        uintptr_t at = header.rest.start + middle * sizeof row;
        if (at - readable_page > os_page_bytes() - sizeof row &&
            open_reader(module, at, sizeof row).failed)
            return 0;
        readable_page = align_down(at, os_page_bytes());
        memcpy(row, (const void *)at, sizeof row);
        if (index + (uintptr_t)row[0] <= address) {
            *code_start = index + (uintptr_t)row[0];
            found = index + (uintptr_t)row[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static void read_augmentation(struct reader *cie, const char *letters, struct description *out)
{
    size_t bytes = take_leb128(cie);
    uintptr_t start = skip(cie, bytes);
    struct reader data = {{start, cie->rest.start}, cie->failed};
    for (; *letters && !data.failed; letters++) {
        if (*letters == 'R')
            out->address_encoding = (uint8_t)take(&data, 1);
        else if (*letters == 'P')
            take_encoded(&data, take(&data, 1));
        else if (*letters == 'L')
            take(&data, 1);
    }
    cie->failed |= data.failed;
}

static bool read_cie(const struct module *module, uintptr_t address, struct description *out)
{
    struct reader cie = open_entry(module, address);
    uint64_t id = take(&cie, sizeof(uint32_t));
    out->version = (uint8_t)take(&cie, 1);
    const char *letters = (const char *)cie.rest.start;
    while (take(&cie, 1))
        continue;
    if (cie.failed || id != 0 || (out->version != 1 && out->version != 3))
        return false;

    out->factors.start = cie.rest.start;
    take_leb128(&cie);
    take_leb128(&cie);
    out->version == 1 ? take(&cie, 1) : take_leb128(&cie);
    out->factors.end = cie.rest.start;
    out->augmented = letters[0] == 'z';
    if (out->augmented)
        read_augmentation(&cie, letters + 1, out);
    out->first_instructions = cie.rest;
    return !cie.failed && (out->augmented || !letters[0]);
}

static bool describe(const struct module *module, uintptr_t address, struct description *out)
{
    struct reader fde = open_entry(module, search_index(module, address, &out->code.start));
    uintptr_t link = fde.rest.start;
    if (!read_cie(module, link - take(&fde, sizeof(uint32_t)), out))
        return false;
    take_encoded(&fde, out->address_encoding);
    out->code.end = out->code.start + take_encoded(&fde, out->address_encoding);
    if (out->augmented)
        skip(&fde, take_leb128(&fde));
    out->instructions = fde.rest;
    return !fde.failed && address < out->code.end;
}

/* libunwind adds an expression's length to its position, so a length of ten bytes could send it
 * backwards. This errs towards refusing: it does not know where instructions begin. */
static bool could_jump_back(const uint8_t *bytes, size_t count)
{
    enum { CFA_EXPRESSION = 0x0f, EXPRESSION = 0x10, VALUE_EXPRESSION = 0x16, LONG_RUN = 9 };
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] != CFA_EXPRESSION && bytes[i] != EXPRESSION && bytes[i] != VALUE_EXPRESSION)
            continue;
        size_t length = i + 1;
        while (bytes[i] != CFA_EXPRESSION && bytes[length++] >= 0x80)
            continue; /* the register */
        size_t end = length;
        while (bytes[end] >= 0x80)
            end++;
        if (end - length >= LONG_RUN)
            return true;
    }
    return false;
}

static void put_range(struct unwind_data *copy, struct range range)
{
    memcpy(copy->bytes + copy->used_bytes, (const void *)range.start, range_bytes(range));
    copy->used_bytes += range_bytes(range);
}

static void put(struct unwind_data *copy, uint64_t value, size_t bytes)
{
    put_range(copy, (struct range){(uintptr_t)&value, (uintptr_t)&value + bytes});
}

static bool put_instructions(struct unwind_data *copy, struct range instructions)
{
    const uint8_t *start = copy->bytes + copy->used_bytes;
    put_range(copy, instructions);
    memset(copy->bytes + copy->used_bytes, 0, PADDING_BYTES);
    copy->used_bytes += PADDING_BYTES;
    return !could_jump_back(start, range_bytes(instructions));
}

bool unwind_data_copy(const struct module *module, uintptr_t address, struct unwind_data *copy)
{
    struct description found = {.address_encoding = ENCODING_WORD};
    if (!describe(module, address, &found) ||
        range_bytes(found.first_instructions) + range_bytes(found.instructions) >
            UNWIND_DATA_BYTES - HEADER_BYTES - 2 * PADDING_BYTES)
        return false;
    const size_t cie = 16,
                 cie_bytes = 6 + range_bytes(found.factors) + range_bytes(found.first_instructions),
                 fde = cie + 4 + cie_bytes + PADDING_BYTES;

    copy->used_bytes = 0;
    put(copy, 1, 1); /* version */
    put(copy, ENCODING_WORD, 1);
    put(copy, ENCODING_UNSIGNED_4, 1);
    put(copy, ENCODING_OMITTED, 1);
    put(copy, (uintptr_t)copy->bytes + fde, 8);
    put(copy, 1, 4); /* FDEs */

    put(copy, cie_bytes, 4);
    put(copy, 0, 4); /* marks a CIE */
    put(copy, found.version, 1);
    put(copy, 0, 1); /* no augmentation */
    put_range(copy, found.factors);
    if (!put_instructions(copy, found.first_instructions))
        return false;

    put(copy, 20 + range_bytes(found.instructions), 4);
    put(copy, fde + 4 - cie, 4);
    put(copy, found.code.start, 8);
    put(copy, range_bytes(found.code), 8);
    return put_instructions(copy, found.instructions);
}
