#include "runtime/instance.h"

#include "inspect/check_events.h"
#include "scan/sandbox/sandbox.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define TIB (1024 * GIB)
#define OWN_ZONE_BYTES (32 * GIB)

struct instance instance;

bool instance_is_own_process(void)
{
    /* Where a seccomp filter refuses getpid(), every cycle is skipped, and that must be counted. */
    int pid = os_pid();
    return instance.pid && (pid == instance.pid || pid < 0);
}

/* libc has not set `environ` while the loader and the program's preinit functions run. */
static const char *variable(const char *name)
{
    extern void *__libc_stack_end;
    if (getauxval(AT_SECURE))
        return NULL;
    long argument_count = *(long *)__libc_stack_end;
    char **entry = environ ? environ : (char **)__libc_stack_end + argument_count + 2;
    for (; *entry; entry++)
        if (strncmp(*entry, name, strlen(name)) == 0)
            return *entry + strlen(name);
    return NULL;
}

/* Bytes 5 and 4 of every address are a control character and a byte that UTF-8 never has, which is
 * what makes the marker's filter cheap. Up to 256 GiB, each doubling of the heap costs the filter
 * one bit. Bytes 3 and 2 start above that pair: where they equal it, an array of pointers that is
 * read two bytes off points all over the heap. The rest is as random as the clock and the loader
 * allow. */
static bool place_heap(void)
{
    enum { TRIES = 8 };
    uint64_t noise = os_now_ns() ^ (uintptr_t)&noise;
    for (int i = 0; i < 2 * TRIES; i++) {
        noise = noise * 0x9e3779b97f4a7c15 + 1;
        /* An AArch64 kernel may offer as few as 39 bits. */
        bool high = i < TRIES;
        uintptr_t base = high ? (16 + (noise >> 61)) * TIB + 0xc0 * (4 * GIB) : 128 * GIB;
        base += 512 * MIB + (noise >> 40 & 0xffff) % 768 * (2 * MIB);
        if (heap_init(&instance.heap, base, high ? 16 * TIB - GIB : 128 * GIB)) {
            uintptr_t zone_end = base - HEAP_METADATA_BYTES;
            own_set_zone((struct range){zone_end - OWN_ZONE_BYTES, zone_end});
            return true;
        }
    }
    return false;
}

bool instance_always_scrubs(void)
{
    /* The verifier would take an old pointer in a new block for one that the marker missed,
     * and a report of leaks would leave out what it points to. */
    return instance.options.verify || instance.options.leaks;
}

/* The check reclaims nothing, so that every lost block is there to be reported at exit. */
static void load_options(void)
{
    const char *directory = variable(CHANNEL_CHECK_VARIABLE "=");
    options_load(&instance.options, variable("TRACEGC_OPTIONS="));
    instance.subject = (struct subject){&instance.collector, &instance.process, &instance.options,
                                        .checked = directory && check_events_start(directory)};
    if (instance.subject.checked) {
        instance.options.mode = MODE_OFF;
        instance.options.sample_bytes = 0;
    }
}

bool instance_make_heap(void)
{
    static struct lock lock;
    lock_acquire(&lock);
    if (!instance.has_heap) {
        sandbox_start();
        load_options();
        instance.collector.heap = &instance.heap;
        instance.heap.modes.scrubbing = instance_always_scrubs() ? SCRUB_ALWAYS : SCRUB_SPARINGLY;
        atomic_store_explicit(&instance.has_heap, place_heap(), memory_order_release);
    }
    lock_release(&lock);
    return instance.has_heap;
}
