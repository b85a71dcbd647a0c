#include "collector/precise/os.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/space_notes.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#pragma weak tracegc_note_space
#pragma weak tracegc_note_heap

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    /* Below this, a heap that holds a few objects would pay for megabytes. */
    HUGE_PAGES_FROM_BYTES = 4 << 20
};

size_t precise_os_page_ceil(size_t bytes)
{
    return (bytes + (size_t)getpagesize() - 1) & -(size_t)getpagesize();
}

static void *map(size_t bytes, int flags)
{
    void *start =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void *precise_os_map_sparse(size_t bytes)
{
    return map(bytes, MAP_NORESERVE);
}

void *precise_os_map_aligned(size_t bytes, size_t alignment, bool dense)
{
    bool huge = dense && bytes >= HUGE_PAGES_FROM_BYTES;
    size_t slack = huge ? HUGE_PAGE_BYTES : alignment;
    char *start = map(bytes + slack, 0);
    if (!start)
        return NULL;
    size_t lead = -(uintptr_t)start % slack;
    precise_os_unmap(start, lead);
    start += lead;
    precise_os_unmap(start + bytes, slack - lead);
    if (huge)
        madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

void precise_os_unmap(void *start, size_t bytes)
{
    /* Cutting a hole fails at the kernel's limit on mappings. The pages can still go. */
    if (bytes && munmap(start, bytes) != 0)
        precise_os_discard(start, bytes);
}

bool precise_os_discard(void *start, size_t bytes)
{
    return madvise(start, bytes, MADV_DONTNEED) == 0;
}

void precise_os_populate(void *start, size_t bytes)
{
    madvise(start, bytes, MADV_POPULATE_WRITE);
}

void precise_os_protect(void *start, size_t bytes)
{
    mprotect(start, bytes, PROT_NONE);
}

bool precise_os_unprotect(void *start, size_t bytes)
{
    return mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0;
}

unsigned precise_os_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&allowed);
}

bool precise_os_start_thread(pthread_t *thread, void *(*run)(void *), void *data)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, data) == 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, "tracegc-worker");
    return started;
}

void precise_os_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    pthread_cond_wait(condition, lock);
    pthread_setcancelstate(before, NULL);
}

uint64_t precise_os_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void precise_os_die(const char *message)
{
    dprintf(STDERR_FILENO, "tracegc: precise heap: %s\n", message);
    abort();
}

bool precise_os_preloaded(void)
{
    return tracegc_note_space != NULL;
}

void precise_os_note(const void *heap, const void *start, size_t bytes)
{
    if (precise_os_preloaded())
        tracegc_note_space(heap, start, bytes);
}

void precise_os_note_totals(const void *heap, size_t used_bytes, size_t collections)
{
    if (tracegc_note_heap)
        tracegc_note_heap(heap, used_bytes, collections);
}

/* Valgrind's client requests are a stable protocol. Speaking it directly means that a library
 * built where Valgrind was not installed still works with it. */
enum {
    REQUEST_RUNNING_ON_VALGRIND = 0x1001,
    REQUEST_MEMCHECK = 'M' << 24 | 'C' << 16,
    REQUEST_MAKE_MEM_NOACCESS = REQUEST_MEMCHECK,
    REQUEST_MAKE_MEM_DEFINED = REQUEST_MEMCHECK + 2,
    REQUEST_DISCARD = REQUEST_MEMCHECK + 3,
    REQUEST_CREATE_BLOCK = REQUEST_MEMCHECK + 10
};

/* On a real processor the rotations add up to nothing, and the answer stays 0. */
static uintptr_t valgrind_request(uintptr_t request, uintptr_t first, uintptr_t second,
                                  uintptr_t third)
{
    volatile uintptr_t words[6] = {request, first, second, third};
#if defined(__x86_64__)
    uintptr_t answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
#elif defined(__aarch64__)
    register uintptr_t answer __asm__("x3") = 0;
    register volatile uintptr_t *arguments __asm__("x4") = words;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(arguments)
                     : "cc", "memory");
#else
#error "tracegc supports x86-64 and AArch64"
#endif
    return answer;
}

bool precise_os_on_valgrind(void)
{
    return valgrind_request(REQUEST_RUNNING_ON_VALGRIND, 0, 0, 0) != 0;
}

void precise_os_forbid(const void *start, size_t bytes)
{
    valgrind_request(REQUEST_MAKE_MEM_NOACCESS, (uintptr_t)start, bytes, 0);
}

void precise_os_permit(const void *start, size_t bytes)
{
    valgrind_request(REQUEST_MAKE_MEM_DEFINED, (uintptr_t)start, bytes, 0);
}

uintptr_t precise_os_label(const void *start, size_t bytes, const char *text)
{
    return valgrind_request(REQUEST_CREATE_BLOCK, (uintptr_t)start, bytes, (uintptr_t)text);
}

void precise_os_unlabel(uintptr_t label)
{
    valgrind_request(REQUEST_DISCARD, 0, label, 0);
}
