/* Settings, hooks for trouble, and the calls that ask for what is always so here. */
#include "base/print.h"
#include "gc/interface.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define ACCESSORS(type, name, variable) \
    EXPORT void GC_set_##name(__typeof__(type) value) \
    { \
        (variable) = value; \
    } \
    EXPORT __typeof__(type) GC_get_##name(void) \
    { \
        return variable; \
    }

/* Old programs assign to the variable itself. */
#define VARIABLE(type, name, initial) \
    EXPORT __typeof__(type) GC_##name = (initial); \
    ACCESSORS(type, name, GC_##name)

#define SETTING(type, name, initial) \
    static __typeof__(type) name##_setting = (initial); \
    ACCESSORS(type, name, name##_setting)

static void *give_null(size_t bytes)
{
    (void)bytes;
    return NULL;
}

static void warn_on_stderr(char *format, size_t word)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    fprintf(stderr, format, word);
#pragma GCC diagnostic pop
}

int GC_dont_gc;
size_t GC_gc_no;
char *GC_stackbottom;
EXPORT int GC_parallel, GC_use_entire_heap;

VARIABLE(int, all_interior_pointers, 1)
VARIABLE(int, finalize_on_demand, 0)
VARIABLE(void (*)(void), finalizer_notifier, NULL)
VARIABLE(void *(*)(size_t), oom_fn, give_null)
SETTING(void (*)(char *, size_t), warn_proc, warn_on_stderr)

/* These tune libgc's own algorithms. They read back as they were set, and change nothing. */
VARIABLE(int, dont_expand, 0)
VARIABLE(int, dont_precollect, 0)
VARIABLE(size_t, free_space_divisor, 3)
VARIABLE(int, full_freq, 19)
VARIABLE(int, java_finalization, 1)
VARIABLE(size_t, max_retries, 0)
VARIABLE(int, no_dls, 0)
VARIABLE(size_t, non_gc_bytes, 0)
VARIABLE(unsigned long, time_limit, 999999)
SETTING(size_t, allocd_bytes_per_finalizer, 10000)
SETTING(int, force_unmap_on_gcollect, 0)
SETTING(int, manual_vdb_allowed, 0)
SETTING(int, max_prior_attempts, 1)
SETTING(size_t, min_bytes_allocd, 1)
SETTING(int, rate, 10)
SETTING(int, suspend_signal, SIGPWR)
SETTING(int, thr_restart_signal, SIGXCPU)

void gc_warn(const char *format, size_t word)
{
    warn_proc_setting((char *)format, word);
}

EXPORT void GC_abort_on_oom(void)
{
    print_line("no memory is left for the program's allocation");
    exit(EXIT_FAILURE);
}

EXPORT void GC_noop1(void)
{
}
ALSO(GC_ignore_warn_proc, GC_noop1);
/* Every thread is known, and any pointer into a block keeps it. */
ALSO(GC_allow_register_threads, GC_noop1);
ALSO(GC_register_altstack, GC_noop1);
ALSO(GC_register_displacement, GC_noop1);
ALSO(GC_debug_register_displacement, GC_noop1);
/* Forks are always handled. */
ALSO(GC_set_handle_fork, GC_noop1);
ALSO(GC_atfork_prepare, GC_noop1);
ALSO(GC_atfork_parent, GC_noop1);
ALSO(GC_atfork_child, GC_noop1);
/* Each cycle chooses its method and its threads, and the kernel reports the writes. */
ALSO(GC_enable_incremental, GC_noop1);
ALSO(GC_set_markers_count, GC_noop1);
ALSO(GC_start_mark_threads, GC_noop1);
ALSO(GC_change_stubborn, GC_noop1);
ALSO(GC_debug_change_stubborn, GC_noop1);
ALSO(GC_end_stubborn_change, GC_noop1);
ALSO(GC_debug_end_stubborn_change, GC_noop1);
/* To scan more than the program needs is safe. */
ALSO(GC_register_has_static_roots_callback, GC_noop1);

EXPORT void GC_ptr_store_and_dirty(const void **place, const void *pointer)
{
    *place = pointer;
}
ALSO(GC_debug_ptr_store_and_dirty, GC_ptr_store_and_dirty);

EXPORT size_t GC_get_parallel(void)
{
    return 0;
}
ALSO(GC_get_debug_header_size, GC_get_parallel);
ALSO(GC_get_find_leak, GC_get_parallel);
ALSO(GC_get_pages_executable, GC_get_parallel);
ALSO(GC_incremental_protection_needs, GC_get_parallel);
ALSO(GC_is_incremental_mode, GC_get_parallel);

static void refuse_if(int wanted, const char *function)
{
    if (wanted)
        check_fail("libtracegc-gc does not serve %s(1): run the program on libgc itself", function);
}

EXPORT void GC_set_find_leak(int wanted)
{
    refuse_if(wanted, __func__);
}

EXPORT void GC_set_pages_executable(int wanted)
{
    refuse_if(wanted, __func__);
}

/* Each returns its argument, if libgc has no complaint about it. */
EXPORT void *GC_is_visible(void *pointer)
{
    return pointer;
}
ALSO(GC_is_valid_displacement, GC_is_visible);
ALSO(GC_clear_stack, GC_is_visible);
