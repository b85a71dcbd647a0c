/* The PAGEMAP_SCAN request of Linux 6.7, which older headers lack. */
#pragma once

#include "base/bits.h"

enum {
    PAGES_TRACKED = 1,
    PAGES_WRITTEN = 2,
    PAGES_OF_FILE = 4,
    PAGES_PRESENT = 8,
    PAGES_SWAPPED = 16,
    PAGES_ZERO = 32,
};

struct page_query {
    uint64_t all_of, none_of, any_of;
    uint64_t reported; /* runs are split where one of these changes */
    bool protect;      /* what matches counts as not written from now on */
};

typedef void page_run_fn(void *argument, struct range run, uint64_t categories);

/* The range must be whole pages. False if the request fails, perhaps after some visits. */
bool pagemap_scan(int pagemap, struct range range, struct page_query query, page_run_fn *visit,
                  void *argument);

/* Whether the request works, and finds the page at the address in this category. */
bool pagemap_is(int pagemap, uintptr_t address, uint64_t category);
