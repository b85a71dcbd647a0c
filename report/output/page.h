/* What the text reports share: the stream, colour, and how amounts and stacks are written. */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

struct page {
    FILE *stream; /* null to write nothing */
    bool color;
    uint64_t rows;
    uint64_t frames;
    uint64_t depth;
};

enum ink { INK_PLAIN, INK_STRONG, INK_FAINT, INK_BAD, INK_GOOD, INK_WARNING, INK_NAME };

/* String arguments must be [clean-text]. */
void page_put(const struct page *page, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void page_put_stack(const struct page *page, const struct stack *stack);
void page_put_gaps(const struct page *page, const char *const *reasons, size_t count);
void page_put_unseen(const struct page *page, const char *const *sentences, size_t count);

/* Says how many of `count` entries the page's limit left out, if any. */
void page_put_omitted(const struct page *page, size_t count, const char *noun);

/* "76,000 bytes in 2,000 blocks" */
const char *page_amount(struct amount amount);

/* The same to two digits, after "about". */
const char *page_rough_amount(struct amount amount);

/* "Direct leak of 8 bytes in 1 block", and then what follows: ", holding 90 bytes more, in ...". */
const char *page_leak(const struct group *group);
const char *page_leak_context(const struct findings *findings, const struct group *group);

/* "Descriptor 3 (/etc/passwd) was left open in jq (pid 12)" */
const char *page_descriptor(const struct open_descriptor *open);

/* `test` may be null. */
const char *page_process_and_test(const struct process *process, const char *test);
