/* Whether the collector is doing its job in a process. */
#pragma once

#include "report/service/service.h"

/* From best to worst. */
enum condition {
    CONDITION_OK,
    CONDITION_UNKNOWN,
    CONDITION_GROWING,
    CONDITION_STOOD_DOWN,
    CONDITION_UNSAFE,
    CONDITION_COUNT,
};

struct health {
    enum condition condition;
    const char *cause; /* null if all is well; it reads on from the process's name */
};

struct health health_of(const struct member *member);

/* The worst member's, with a cause that names it. */
struct health health_of_service(const struct service *service);

/* Whether much lies outside the heap, and was measured too seldom to tell whether it grows. Each
 * question adds a measurement. */
bool health_needs_more_looks(const struct member *member);

const char *health_name(enum condition condition);
