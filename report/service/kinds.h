/* Merging the members of a service. Processes are alike if they run the same executable, and either
 * all or none of them were started by another that does: workers, and their master. */
#pragma once

#include "report/service/service.h"

struct kind {
    const char *name;       /* such as "nginx" or "nginx workers" */
    struct service service; /* its members are borrowed */
};

typedef ARRAY(struct kind) kind_list;

/* In the order of their first members. They last as long as the service does. */
kind_list kinds_of(const struct service *service);
void kinds_free(kind_list *kinds);

/* The statistics, stalls, stand-downs and precise heaps of all the members as one, with the process
 * of the first that was not replaced by an exec. A counter that any lacks is left out. Free it with
 * snapshot_free. */
struct snapshot kinds_merge(const struct service *service);
