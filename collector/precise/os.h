/* All that the precise collector asks of Linux, of Valgrind and of the preloaded library.
 * Addresses and sizes of memory are multiples of the page size, except where Valgrind is told. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t precise_os_page_floor(size_t bytes);
size_t precise_os_page_ceil(size_t bytes);

enum precise_mapping {
    PRECISE_MAP_OBJECT, /* all of it will be used, so the kernel may refuse too much */
    PRECISE_MAP_SPARSE, /* little of it may ever be touched */
    PRECISE_MAP_SPACE   /* sparse, but filled from the start, and so worth huge pages */
};

/* Returns zeroed memory, or NULL. */
void *precise_os_map(size_t bytes, enum precise_mapping use);
void precise_os_unmap(void *start, size_t bytes);
/* Gives the pages back, and keeps the addresses. */
void precise_os_discard(void *start, size_t bytes);
void precise_os_protect(void *start, size_t bytes);

uint64_t precise_os_now_ns(void);
__attribute__((noreturn, cold)) void precise_os_die(const char *message);

/* Whether the conservative collector is in this process, and reads our memory as roots. */
bool precise_os_preloaded(void);
void precise_os_note(const void *heap, const void *start, size_t bytes);
void precise_os_note_totals(const void *heap, size_t used_bytes, size_t collections);

bool precise_os_on_valgrind(void);
/* Makes Memcheck report every access to the range. */
void precise_os_forbid(const void *start, size_t bytes);
/* Has Memcheck's reports explain the range with the current stack, until the label is dropped. */
uintptr_t precise_os_label(const void *start, size_t bytes, const char *text);
void precise_os_unlabel(uintptr_t label);
