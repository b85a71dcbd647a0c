/* The counters of a snapshot that come from /proc/PID/status. A process reads them itself. One that
 * has no /proc leaves them out, and then the command reads them as it asks. */
#pragma once

#include <stdint.h>

enum { KERNEL_ANONYMOUS, KERNEL_FILES, KERNEL_SHARED, KERNEL_SWAPPED, KERNEL_COUNTER_COUNT };

/* The kernel gives each in KiB. */
static const struct kernel_counter {
    const char *label, *name;
} kernel_counters[KERNEL_COUNTER_COUNT] = {
    [KERNEL_ANONYMOUS] = {"RssAnon:", "resident_anonymous_bytes"},
    [KERNEL_FILES] = {"RssFile:", "resident_files_bytes"},
    [KERNEL_SHARED] = {"RssShmem:", "resident_shared_bytes"},
    [KERNEL_SWAPPED] = {"VmSwap:", "swapped_bytes"},
};
