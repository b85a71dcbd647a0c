/* All that the precise collector asks of Linux, of Valgrind and of the preloaded library.
 * Addresses and sizes of memory are multiples of the page size, except where Valgrind is told. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t precise_os_page_ceil(size_t bytes);

/* Both return zeroed memory, or NULL. Little of a sparse mapping may ever be touched, so the kernel
 * is not asked whether it has that much. A dense one is worth huge pages. */
void *precise_os_map_sparse(size_t bytes);
void *precise_os_map_aligned(size_t bytes, size_t alignment, bool dense);
void precise_os_unmap(void *start, size_t bytes);
/* Gives the pages back and keeps the addresses, which then read as zero. Fails if they are locked.
 */
bool precise_os_discard(void *start, size_t bytes);
/* Faults the pages in without changing them. Does nothing before Linux 5.14. */
void precise_os_populate(void *start, size_t bytes);
void precise_os_protect(void *start, size_t bytes);
bool precise_os_unprotect(void *start, size_t bytes);

/* That this thread may run on. */
unsigned precise_os_processors(void);
/* The thread takes none of the program's signals. */
bool precise_os_start_thread(pthread_t *thread, void *(*run)(void *), void *data);
/* Is not a cancellation point. */
void precise_os_wait(pthread_cond_t *condition, pthread_mutex_t *lock);

uint64_t precise_os_now_ns(void);
__attribute__((noreturn, cold)) void precise_os_die(const char *message);

/* Whether the conservative collector is in this process, and reads our memory as roots. */
bool precise_os_preloaded(void);
void precise_os_note(const void *heap, const void *start, size_t bytes);
void precise_os_note_totals(const void *heap, size_t used_bytes, size_t collections);

bool precise_os_on_valgrind(void);
/* Makes Memcheck report every access to the range. */
void precise_os_forbid(const void *start, size_t bytes);
void precise_os_permit(const void *start, size_t bytes);
/* Has Memcheck's reports explain the range with the current stack, until the label is dropped. */
uintptr_t precise_os_label(const void *start, size_t bytes, const char *text);
void precise_os_unlabel(uintptr_t label);
