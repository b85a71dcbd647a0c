#include "runtime/lsan.h"

#include "inspect/program_symbols.h"
#include "runtime/check.h"
#include "runtime/meter.h"

#include <tracegc/tracegc.h>

EXPORT void __lsan_disable(void);
EXPORT void __lsan_enable(void);
EXPORT void __lsan_ignore_object(const void *pointer);
EXPORT void __lsan_register_root_region(const void *start, size_t bytes);
EXPORT void __lsan_unregister_root_region(const void *start, size_t bytes);
EXPORT void __lsan_do_leak_check(void);
EXPORT int __lsan_do_recoverable_leak_check(void);

EXPORT __attribute__((weak)) int __lsan_is_turned_off(void);
EXPORT __attribute__((weak)) const char *__lsan_default_suppressions(void);

#define HOOK(name) ((name) ? (name) : (__typeof__(&(name)))program_symbols_find(#name))

THREAD_LOCAL unsigned lsan_disables;

struct lsan_wishes lsan_ask_program(void)
{
    int (*is_turned_off)(void) = HOOK(__lsan_is_turned_off);
    const char *(*suppressions)(void) = HOOK(__lsan_default_suppressions);
    return (struct lsan_wishes){is_turned_off && is_turned_off(),
                                suppressions ? suppressions() : NULL};
}

void __lsan_disable(void)
{
    lsan_disables++;
    meter_run_out_next();
}

void __lsan_enable(void)
{
    lsan_disables -= lsan_disables > 0;
}

void __lsan_ignore_object(const void *pointer)
{
    tracegc_keep(pointer);
}

void __lsan_register_root_region(const void *start, size_t bytes)
{
    tracegc_add_roots(start, bytes);
}

void __lsan_unregister_root_region(const void *start, size_t bytes)
{
    tracegc_remove_roots(start, bytes);
}

void __lsan_do_leak_check(void)
{
    check_early();
}

int __lsan_do_recoverable_leak_check(void)
{
    return check_now();
}
