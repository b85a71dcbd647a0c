#include "inspect/evidence.h"

#include <stdatomic.h>

static struct {
    struct evidence evidence;
    _Atomic uint64_t count; /* releases the rest */
} kinds[EVIDENCE_MOST_KINDS];

static _Atomic size_t claimed;

static bool is_like(const struct evidence *a, const struct evidence *b)
{
    return a->use == b->use && a->allocation_site == b->allocation_site &&
           a->use_site == b->use_site;
}

bool evidence_add(struct evidence evidence)
{
    for (size_t i = 0; i < EVIDENCE_MOST_KINDS; i++) {
        if (kinds[i].count && is_like(&kinds[i].evidence, &evidence)) {
            kinds[i].count++;
            return false;
        }
    }
    size_t place = claimed++;
    if (place >= EVIDENCE_MOST_KINDS)
        return false;
    kinds[place].evidence = evidence;
    kinds[place].count = 1;
    return true;
}

size_t evidence_copy(struct evidence copies[EVIDENCE_MOST_KINDS])
{
    size_t copied = 0;
    for (size_t i = 0; i < EVIDENCE_MOST_KINDS; i++) {
        uint64_t count = kinds[i].count;
        if (count) {
            copies[copied] = kinds[i].evidence;
            copies[copied++].count = count;
        }
    }
    return copied;
}

void evidence_forget(void)
{
    for (size_t i = 0; i < min_size(claimed, EVIDENCE_MOST_KINDS); i++)
        kinds[i].count = 0;
    claimed = 0;
}
