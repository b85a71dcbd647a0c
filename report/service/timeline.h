/* Memory over time, summed over like processes. */
#pragma once

#include "report/service/service.h"

/* A process counts from its first moment to its last. Sizes may be UNKNOWN. */
struct point {
    uint64_t time_ms; /* since 1970 */
    uint64_t resident_bytes, heap_bytes, live_bytes, reclaimed_bytes;
};

struct timeline {
    const char *name; /* [clean-text] */
    uint64_t process_count, killed_count;
    ARRAY(struct point) points;
};

typedef ARRAY(struct timeline) timeline_list;

/* One for each kind that has a history, the largest first. */
timeline_list timelines_of(const struct service *service);
void timelines_free(timeline_list *timelines);
