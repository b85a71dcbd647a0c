/* Numbers that another process cannot guess, for the names of temporary files and for tokens. */
#pragma once

#include "report/support/message.h"

#include <stdint.h>
#include <sys/random.h>

static inline uint32_t random_word(void)
{
    uint32_t word;
    if (getrandom(&word, sizeof word, 0) != sizeof word)
        message_die(STATUS_FAILED, "the kernel gives no random bytes");
    return word;
}
