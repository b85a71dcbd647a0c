#include "scan/code/fields_x86_64.h"

#include <string.h>

/* What follows each opcode, sixteen to a row:
 *   .  nothing          m  an operand byte         !  no instruction
 *   1, 2, 3, 4, 8  so many bytes                   z  2 or 4 bytes, by the width
 *   b  m, then a byte   Z  m, then z               q  2, 4 or 8 bytes, by the width
 *   t, T  m, then a byte or z for a test alone */
static const char plain_forms[] = "mmmm1z!!mmmm1z!!"
                                  "mmmm1z!!mmmm1z!!"
                                  "mmmm1z!!mmmm1z!!"
                                  "mmmm1z!!mmmm1z!!"
                                  "!!!!!!!!!!!!!!!!"
                                  "................"
                                  "!!!m!!!!zZ1b...."
                                  "1111111111111111"
                                  "bZ!bmmmmmmmmmmmm"
                                  "..........!....."
                                  "8888....1z......"
                                  "11111111qqqqqqqq"
                                  "bb2.!!bZ3.2..1!."
                                  "mmmm!!!.mmmmmmmm"
                                  "1111111144!1...."
                                  "!.!!..tT......mm";
static const char escaped_forms[] = "mmmm!.....!.!m.b"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmm!!!!mmmmmmmm"
                                    "......!.!!!!!!!!"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "bbbbmmm.mmmmmmmm"
                                    "4444444444444444"
                                    "mmmmmmmmmmmmmmmm"
                                    "...mbm!!...mbmmm"
                                    "mmmmmmmmmmbmmmmm"
                                    "mmbmbbbm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, EVEX_R = 16, EVEX = 32, MOST_PREFIXES = 8 };

static int64_t take(const uint8_t *code, struct fields *fields, size_t bytes)
{
    uint64_t value = 0;
    if (bytes && fields->bytes + bytes <= CODE_LONGEST_BYTES)
        memcpy(&value, code + fields->bytes, bytes);
    fields->bytes += bytes;
    return bytes ? sign_extended(value, 8 * bytes) : 0;
}

static unsigned take_byte(const uint8_t *code, struct fields *fields)
{
    return (uint8_t)take(code, fields, 1);
}

/* VEX and EVEX. Returns their extension bits. */
static unsigned take_vector_prefix(const uint8_t *code, unsigned kind, struct fields *fields)
{
    unsigned first = take_byte(code, fields), last = kind == 0xc5 ? first : take_byte(code, fields);
    unsigned rex = kind == 0xc5 ? ~first >> 5 & REX_R : (~first >> 5 & 7) | (last >> 4 & REX_W);
    unsigned length = last >> 2 & 1;
    if (kind == 0x62) {
        rex |= EVEX | (~first & EVEX_R);
        length = take_byte(code, fields) >> 5 & 3;
    }
    fields->vector_bytes = (uint8_t)min_size(16 << length, CODE_VECTOR_BYTES);
    fields->prefix = (const uint8_t[]){0, 0x66, 0xf3, 0xf2}[last & 3];
    fields->opcode = (kind == 0xc5 ? 1 : first & 7) << 8 | take_byte(code, fields);
    return rex;
}

/* Returns the extension bits. */
static unsigned take_opcode(const uint8_t *code, struct fields *fields)
{
    unsigned byte, rex = 0;
    while ((byte = take_byte(code, fields)) && fields->bytes <= MOST_PREFIXES &&
           strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", (int)byte)) {
        fields->width = byte == 0x66 ? 2 : fields->width;
        fields->segmented |= byte == 0x64 || byte == 0x65;
        if (byte >= 0xf2 || (byte == 0x66 && !fields->prefix))
            fields->prefix = (uint8_t)byte;
    }
    if ((fields->has_rex = byte >> 4 == 4)) {
        rex = byte & 15;
        byte = take_byte(code, fields);
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
        return take_vector_prefix(code, byte, fields);
    fields->opcode = byte == 0x0f ? MAP_0F | take_byte(code, fields) : byte;
    if (fields->opcode == (MAP_0F | 0x38) || fields->opcode == (MAP_0F | 0x3a))
        fields->opcode = (fields->opcode & 2 ? MAP_0F3A : MAP_0F38) | take_byte(code, fields);
    return rex;
}

/* Returns whether the address is relative to the pc. */
static bool take_operand(const uint8_t *code, unsigned rex, struct fields *fields)
{
    unsigned byte = take_byte(code, fields), mode = byte >> 6, low = byte & 7;
    fields->reg = (int8_t)((byte >> 3 & 7) | (rex & REX_R) << 1 | (rex & EVEX_R));
    fields->rm = (int8_t)(low | (rex & REX_B) << 3);
    if (!(fields->in_memory = mode != 3))
        return false;
    if (low == 4) {
        unsigned scaled = take_byte(code, fields), index = (scaled >> 3 & 7) | (rex & REX_X) << 2;
        fields->scale = (uint8_t)(1 << (scaled >> 6));
        fields->index = (int8_t)(index == 4 ? -1 : (int)index);
        low = scaled & 7;
    }
    bool baseless = mode == 0 && low == 5;
    fields->base = (int8_t)(baseless ? -1 : (int)(low | (rex & REX_B) << 3));
    fields->displacement = take(code, fields, baseless || mode == 2 ? 4 : mode);
    if (mode == 1 && rex & EVEX)
        fields->displacement *= fields->vector_bytes;
    return baseless && (byte & 7) == 5;
}

bool fields_split(const uint8_t *code, uintptr_t pc, struct fields *fields)
{
    *fields = (struct fields){.width = 4, .vector_bytes = 16, .base = -1, .index = -1};
    unsigned rex = take_opcode(code, fields), opcode = fields->opcode;
    fields->width = rex & REX_W ? 8 : fields->width;
    fields->rm = (int8_t)((opcode & 7) | (rex & REX_B) << 3);
    int form = opcode < MAP_0F     ? plain_forms[opcode]
               : opcode < MAP_0F38 ? escaped_forms[opcode - MAP_0F]
               : opcode >> 8 == 3  ? 'b'
                                   : 'm';
    bool from_pc = strchr("mbZtT", form) && take_operand(code, rex, fields);
    if (form == 't' || form == 'T')
        form = (fields->reg & 7) > 1 ? '.' : form == 't' ? 'b' : 'z';
    fields->immediate = take(code, fields,
                             form >= '1' && form <= '8'   ? (size_t)form - '0'
                             : form == 'z' || form == 'Z' ? min_size(fields->width, 4)
                             : form == 'q'                ? fields->width
                                                          : form == 'b');
    if (from_pc)
        fields->displacement += (int64_t)(pc + fields->bytes);
    return form != '!' && fields->bytes < CODE_LONGEST_BYTES;
}
