/* What every libFuzzer target here is made of. */
#pragma once

#include "base/check.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

/* A block of exactly the text's size, so that the sanitizer sees any read past its zero byte. */
static inline char *target_text(const uint8_t *bytes, size_t count)
{
    char *text = strndup((const char *)bytes, count);
    TG_CHECK(text);
    return text;
}
