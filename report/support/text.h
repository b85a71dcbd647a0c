/*
 * Strings that are safe to show. Names come from the program under study, so each passes through
 * here once, on its way in.
 *
 * [clean-text]  A text is valid UTF-8 with no control or direction-changing character; any other
 *               byte is written \xNN. Equal texts are the same pointer, and last until exit.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

const char *text_from_bytes(const void *bytes, size_t count);
const char *text_from(const char *string); /* null gives the empty text */
const char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *text_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

const char *text_hex(const void *bytes, size_t count);
const char *text_number(uint64_t number);                  /* 76,000 */
const char *text_count(uint64_t number, const char *noun); /* 1 block, 2,000 blocks */
const char *text_size(uint64_t bytes);                     /* 74.2 KiB */
const char *text_duration(uint64_t ns);                    /* 1.25 ms */

/* A text of more than that many bytes, cut between characters and ended with dots. */
const char *text_shortened(const char *text, size_t bytes);

/* The part after the last slash. */
const char *text_base_name(const char *path);
