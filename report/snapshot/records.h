/*
 * The framing of a snapshot file: checks each record and hands out its fields. A field that is
 * missing or malformed reads as zero or empty and sets `bad`, so a parser need look only once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "report/support/message.h"

struct record {
    uint32_t tag;
    const uint8_t *next;
    const uint8_t *end;
    bool bad;
};

typedef void record_fn(void *context, struct record *record);

/* Visits every record before END, from the start of the file, and stops at the first bad one. */
bool records_each(int fd, record_fn *visit, void *context, struct failure *failure);

static inline uint64_t record_number(struct record *record)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && record->next < record->end; shift += 7) {
        uint8_t byte = *record->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    record->bad = true;
    return 0;
}

static inline bool record_has_more(const struct record *record)
{
    return !record->bad && record->next < record->end;
}

/* A string's bytes, valid during the visit. */
const char *record_bytes(struct record *record, size_t *count);

/* A string as [clean-text]. */
const char *record_text(struct record *record);
