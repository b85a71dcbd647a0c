/* LeakSanitizer's interface. runtime/check.c calls the hooks that a program may define. */
#include "runtime/check.h"
#include "runtime/meter.h"

#include <tracegc/tracegc.h>

#define LSAN(declaration) \
    EXPORT declaration; \
    declaration

LSAN(void __lsan_disable(void))
{
    meter_keep_blocks(true);
}

LSAN(void __lsan_enable(void))
{
    meter_keep_blocks(false);
}

LSAN(void __lsan_ignore_object(const void *pointer))
{
    tracegc_keep(pointer);
}

LSAN(void __lsan_register_root_region(const void *start, size_t bytes))
{
    tracegc_add_roots(start, bytes);
}

LSAN(void __lsan_unregister_root_region(const void *start, size_t bytes))
{
    tracegc_remove_roots(start, bytes);
}

LSAN(void __lsan_do_leak_check(void))
{
    check_early();
}

LSAN(int __lsan_do_recoverable_leak_check(void))
{
    return check_now();
}
