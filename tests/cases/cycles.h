/* For cases that standing down would pass. */
#pragma once

#include "case.h"
#include <tracegc/tracegc.h>

/* All zero without the library. */
static inline struct tracegc_stats statistics(void)
{
    struct tracegc_stats stats = {0};
    __typeof__(&tracegc_get_stats) get = (__typeof__(get))dlsym(RTLD_DEFAULT, "tracegc_get_stats");
    if (get)
        get(&stats, sizeof stats);
    return stats;
}

static inline void require_no_skips(void)
{
    struct tracegc_stats stats = statistics();
    if (stats.skipped)
        fail("%lu cycles were skipped: %s", stats.skipped,
             stats.skip_reason ? stats.skip_reason : "");
}

/* Starts the case again with these options added. Returns in the new program. */
static inline void restart_with(const char *options, char **arguments)
{
    const char *before = getenv("TRACEGC_OPTIONS");
    if (before && strstr(before, options))
        return;
    char all[PATH_MAX];
    snprintf(all, sizeof all, "%s:%s", before ? before : "", options);
    REQUIRE(setenv("TRACEGC_OPTIONS", all, 1) == 0 && execv(arguments[0], arguments) == 0);
}
