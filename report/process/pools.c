#include "report/process/pools.h"

#include <stdlib.h>

const struct pool pools_table[] = {
    {"CPython", "?(lib)python3*", "PYTHONMALLOC", "malloc", false},
    /* The file is named after the version, and 2.76 has no pool. */
    {"GLib", "libglib-2.0.so.0.@([1-6]?|7[0-5])0?.*", "G_SLICE", "always-malloc", true},
    {"PHP", "?(lib)php*", "USE_ZEND_ALLOC", "0", false},
    {"Apache Arrow", "libarrow.so*", "ARROW_DEFAULT_MEMORY_POOL", "system", false},
    {0},
};

void pools_switch_off(void)
{
    for (const struct pool *pool = pools_table; pool->runtime; pool++)
        setenv(pool->variable, pool->value, 0);
}
