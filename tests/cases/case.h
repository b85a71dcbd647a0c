/* What every case is made of. A case is a small, legitimate program that trips a careless
 * collector; it exits with 0 to pass, 1 to fail and 77 to skip.
 *
 * Building with -DDROP_ROOT checks the case instead of the collector: the hiding place then holds
 * only disguised addresses, so a root-* case must still pass on glibc and fail on any collector. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)
#define GB ((size_t)1 << 30)
#define PAGE ((size_t)getpagesize())
#define LARGEST_PAGE (64 * KB)
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define UNUSED __attribute__((unused))
#define NOINLINE __attribute__((noinline, unused))

/* Verdicts */

__attribute__((noreturn, format(printf, 1, 2))) NOINLINE static void fail(const char *format, ...)
{
    char message[256];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", message);
    _exit(1);
}

__attribute__((noreturn)) static inline void skip(const char *missing)
{
    fprintf(stderr, "needs %s\n", missing);
    _exit(77);
}

#define REQUIRE(condition) \
    ((condition) ? (void)0 : fail("line %d: %s is false (errno: %m)", __LINE__, #condition))

/* Protected blocks */

enum { BLOCKS = 64 };
static const size_t block_sizes[] = {16, 48, 64, 200, 1024, 4096, 16384, 65536};

/* A place to keep a pointer that the compiler will neither cache nor optimise away. */
typedef void *volatile slot;

/* Returns p, but the compiler no longer knows anything about it or about the memory behind it. */
static inline void *opaque(void *p)
{
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

/* The identity, except under DROP_ROOT. Undoes itself, and commutes with offsets and tags. */
static inline void *disguise(void *p)
{
#ifdef DROP_ROOT
    return (void *)((uintptr_t)p ^ (uintptr_t)1 << 45);
#else
    return p;
#endif
}

/* For hiding places that need the true address when they are filled: call before and after churn().
 */
static inline void disguise_in_place(UNUSED void *place, UNUSED size_t size)
{
#ifdef DROP_ROOT
    for (size_t i = 0; i < size / sizeof(slot); i++)
        ((slot *)place)[i] = disguise(((slot *)place)[i]);
#endif
}

static inline size_t block_size(int id)
{
    return block_sizes[id % COUNT(block_sizes)];
}

/* Every byte is 0xA0..0xAF, so no word is an address, even unaligned or with its top bits masked.
 */
static inline uint64_t pattern(int id)
{
    uint64_t word = 0xA0A0A0A0A0A0A0A0;
    for (int i = 0; i < 8; i++)
        word |= (uint64_t)(id >> 4 * i & 15) << 8 * i;
    return word;
}

NOINLINE static void *make_block(int id)
{
    uint64_t *block = (uint64_t *)malloc(block_size(id)), word = pattern(id);
    REQUIRE(block);
    for (size_t i = 0; i < block_size(id) / 8; i++)
        block[i] = word;
    return disguise(opaque(block));
}

/* Exits 1 unless the block is as make_block(id) left it. */
NOINLINE static void check_block(void *p, int id)
{
    const uint64_t *block = (const uint64_t *)opaque(disguise(p)), word = pattern(id);
    for (size_t i = 0; i < block_size(id) / 8; i++)
        if (block[i] != word)
            fail("live block %d (%zu bytes) damaged at offset %zu: found %#lx", id, block_size(id),
                 i * 8, block[i]);
}

/* Which block this is, for interfaces that hand pointers back in no particular order. */
NOINLINE static int block_id(void *p)
{
    uint64_t word = *(uint64_t *)disguise(p);
    int id = 0;
    for (int i = 0; i < 7; i++)
        id |= (int)(word >> 8 * i & 15) << 4 * i;
    if (word != pattern(id))
        fail("live block damaged at offset 0: found %#lx", word);
    return id;
}

static inline void check_and_free(void *p, int id)
{
    check_block(p, id);
    free(disguise(p));
}

NOINLINE static void make_blocks(slot *slots, int count)
{
    for (int i = 0; i < count; i++)
        slots[i] = make_block(i);
}

NOINLINE static void check_blocks(slot *slots, int count)
{
    for (int i = 0; i < count; i++)
        check_block(slots[i], i);
}

/* Wipes stray copies from the 32 KB below the caller's frame and from the scratch registers. */
NOINLINE static void scrub(void)
{
    volatile uint64_t dead_frames[4096];
    for (int i = 0; i < COUNT(dead_frames); i++)
        dead_frames[i] = 0;
#ifdef __x86_64__
    __asm__ volatile(".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; xor %%\\r, %%\\r; .endr\n"
                     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pxor %%xmm\\n, %%xmm\\n; .endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
                       "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17; mov x\\n, xzr; .endr\n"
                     ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "movi v\\n\\().16b, 0; .endr"
                     :
                     :
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
                       "x12", "x13", "x14", "x15", "x16", "x17", "v0", "v1", "v2", "v3", "v4", "v5",
                       "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
                       "v25", "v26", "v27", "v28", "v29", "v30", "v31", "memory");
#endif
}

/* Garbage */

static void (*collector_entry)(void);

/* The shelf bounds RAM, and gives back no address space. */
static inline int garbage_is_reclaimed(void)
{
    const char *options = getenv("TRACEGC_OPTIONS");
    return collector_entry && !(options && strstr(options, "mode=shelve"));
}

#ifndef PLUGIN
__attribute__((constructor(101))) static void find_collector(void)
{
    void *entry = dlsym(RTLD_DEFAULT, "tracegc_collect");
    collector_entry = (void (*)(void))(entry ? entry : dlsym(RTLD_DEFAULT, "GC_gcollect"));
}
#endif

/* Asks for a collection now, if there is anyone to ask. */
static inline void collect(void)
{
    if (collector_entry)
        collector_entry();
}

/* A block written from end to end, so that it counts towards RSS and overwrites any earlier owner.
 */
NOINLINE static void *written_block(size_t size)
{
    void *block = malloc(size);
    if (!block)
        fail("malloc(%zu) failed", size);
    return opaque(memset(block, 0x99, size));
}

/* Leaks at least this many bytes in the sizes of the protected blocks. */
NOINLINE static void leak(size_t bytes)
{
    for (size_t leaked = 0; leaked < bytes;)
        for (int id = 0; id < COUNT(block_sizes); id++)
            for (size_t n = 0; n < 256 && n * block_size(id) < 64 * KB; n++) {
                written_block(block_size(id));
                leaked += block_size(id);
            }
}

/* After a clean start the first cycle comes late, and the peak depends on the marker's share of the
 * CPU. With a leak already known, it depends on what the cycles keep. */
NOINLINE static void make_a_leak_known(void)
{
    collect();
    leak(16 * MB);
    collect();
}

/* Leaks 256 MB with collections in between, so that whatever was wrongly freed is overwritten. */
NOINLINE static void churn(void)
{
    scrub();
    for (int round = 0; round < 8; round++) {
        collect();
        leak(32 * MB);
    }
}

/* Threads */

/* Both are also used from assembly. */
__attribute__((used)) static volatile int threads_ready, threads_released;
static pthread_t started_threads[64];
static int started_count;

static inline pthread_t spawn(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE((errno = pthread_create(&thread, NULL, body, argument)) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    REQUIRE((errno = pthread_join(thread, &result)) == 0);
    return result;
}

/* The body of a busy wait that calls neither libc nor the kernel. */
static inline void relax(void)
{
#ifdef __x86_64__
    __asm__ volatile("pause");
#else
    __asm__ volatile("yield");
#endif
}

static inline void announce_ready(void)
{
    __atomic_fetch_add(&threads_ready, 1, __ATOMIC_SEQ_CST);
}

static inline void await_ready(int count)
{
    while (threads_ready < count)
        usleep(200);
}

/* Announces that this thread is ready and sleeps until finish(). */
static inline void park(void)
{
    scrub();
    announce_ready();
    while (!threads_released)
        usleep(5000);
}

static inline void *run_once(void *body)
{
    ((void (*)(void))body)();
    return NULL;
}

static inline void *run_until_released(void *step)
{
    announce_ready();
    do
        ((void (*)(void))step)();
    while (!threads_released);
    return NULL;
}

static inline void start_with(void *(*runner)(void *), void (*function)(void))
{
    int expected = threads_ready + 1;
    REQUIRE(started_count < COUNT(started_threads));
    started_threads[started_count++] = spawn(runner, (void *)function);
    await_ready(expected);
}

/* Runs body on a new thread; returns once it has called park() or announce_ready(). */
static inline void start(void (*body)(void))
{
    start_with(run_once, body);
}

/* Calls step over and over on a new thread, until finish(). */
static inline void repeat(void (*step)(void))
{
    start_with(run_until_released, step);
}

/* Releases and joins the threads of start() and repeat(). */
static inline void finish(void)
{
    threads_released = 1;
    while (started_count > 0)
        join(started_threads[--started_count]);
}

/* A body for start(): keeps blocks on its stack, and nowhere else, until finish(). */
NOINLINE static void hold_blocks(void)
{
    slot slots[BLOCKS];
    make_blocks(slots, BLOCKS);
    park();
    check_blocks(slots, BLOCKS);
}

/* A step for repeat(): ordinary, leak-free use of the heap. */
NOINLINE static void use_heap(void)
{
    slot slots[16];
    make_blocks(slots, COUNT(slots));
    usleep(100);
    for (int i = 0; i < COUNT(slots); i++)
        check_and_free(slots[i], i);
}

/* Time, memory, processes and plugins */

static inline long clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline long now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

/* The kernel counts some timeouts from here, which on a busy host can be long ago. */
static inline long last_tick_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC_COARSE);
}

/* Requires that a call with a timeout of WAIT_MS reports a timeout, at most one kernel tick early.
 */
enum { WAIT_MS = 50, WAIT_US = WAIT_MS * 1000, WAIT_NS = WAIT_US * 1000 };
#define REQUIRE_FULL_WAIT(timed_out) \
    do { \
        long began = last_tick_ms(); \
        if (!(timed_out)) \
            fail("line %d: %s is false (errno: %m)", __LINE__, #timed_out); \
        if (now_ms() - began < WAIT_MS - 10) \
            fail("line %d: woke up early", __LINE__); \
    } while (0)

static inline void *map_anonymous(size_t size)
{
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(region != MAP_FAILED);
    return region;
}

/* Fields of /proc/self/statm. */
enum usage { USAGE_ADDRESS_SPACE = 0, USAGE_RESIDENT = 1, USAGE_DATA = 5 };

static inline size_t usage_bytes(enum usage usage)
{
    char text[128] = "", *at = text;
    int fd = open("/proc/self/statm", O_RDONLY);
    if (fd < 0)
        skip("/proc");
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    for (int field = 0; field < (int)usage; field++)
        at = strchr(at, ' ') + 1;
    return strtoul(at, NULL, 10) * PAGE;
}

/* An already deleted file of this size. */
static inline int scratch_file(size_t size)
{
    int fd = memfd_create("case", 0);
    REQUIRE(fd >= 0 && ftruncate(fd, size) == 0);
    return fd;
}

/* Runs body in a forked child that cannot outlive the calling thread. */
static inline pid_t fork_child(void (*body)(void))
{
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body();
        _exit(0);
    }
    return child;
}

static inline void require_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (status != 0)
        fail("child ended with wait status %#x", status);
}

/* Opens the library built from the case's own source with -DPLUGIN. */
static inline void *open_plugin_with(int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.so", program_invocation_name);
    void *plugin = dlopen(path, RTLD_NOW | flags);
    if (!plugin)
        fail("%s", dlerror());
    return plugin;
}

static inline void *open_plugin(void)
{
    return open_plugin_with(0);
}
