#include "report/process/pools.h"

#include <stdlib.h>

const struct pool pools_table[] = {
    {"CPython", "?(lib)python3*", "PYTHONMALLOC", "malloc"},
    {"GLib", "libglib-2.0.so*", "G_SLICE", "always-malloc"},
    {"PHP", "?(lib)php*", "USE_ZEND_ALLOC", "0"},
    {"Apache Arrow", "libarrow.so*", "ARROW_DEFAULT_MEMORY_POOL", "system"},
    {0},
};

void pools_switch_off(void)
{
    for (const struct pool *pool = pools_table; pool->runtime; pool++)
        setenv(pool->variable, pool->value, 0);
}
