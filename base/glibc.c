#include "base/glibc.h"

#include "base/arch.h"
#include "base/mangling.h"

#include <string.h>

GLIBC_OPTIONAL(char single_threaded, single_threaded, __libc_single_threaded);
GLIBC_OPTIONAL(const char *describe_error(int), describe_error, strerrordesc_np);

static _Atomic bool has_started_thread;

static bool reserves_signal(void)
{
    sigset_t every;
    sigfillset(&every);
    return SIGRTMIN > GLIBC_SETXID_SIGNAL && !(every.__val[0] >> (GLIBC_SETXID_SIGNAL - 1) & 1);
}

reason glibc_check(void)
{
    if (!reserves_signal())
        return "this C library lets the program use signal 33";
    if (!arch_control_block_is_known())
        return "this C library's thread control block is not understood";
    return mangling_of_glibc().is_known
               ? NULL
               : "the way this C library mangles pointers is not understood";
}

bool glibc_is_single_threaded(void)
{
    return &single_threaded ? single_threaded
                            : !atomic_load_explicit(&has_started_thread, memory_order_relaxed);
}

void glibc_note_thread(void)
{
    atomic_store_explicit(&has_started_thread, true, memory_order_relaxed);
}

const char *glibc_describe_error(int error)
{
    return describe_error ? describe_error(error) : strerror(error);
}
