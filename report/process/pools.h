/* Runtimes that serve small objects from pools of their own, where no leak can be seen or cured,
 * and the documented switch that makes each use malloc instead. */
#pragma once

#include <stdbool.h>

struct pool {
    const char *runtime;
    const char *modules; /* an FNM_EXTMATCH pattern for the file name of a module that has it */
    const char *variable;
    const char *value;
    bool is_in_heap; /* its pool is cut from blocks of ours, which stay reachable */
};

/* Ends with an entry whose runtime is null. */
extern const struct pool pools_table[];

/* Sets in our environment each switch that the user has not. */
void pools_switch_off(void);
