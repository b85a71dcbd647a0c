/* Running code ahead on paper: both ways at each branch, the likelier first. Nothing of the
 * program's is changed, and nothing faults. One walk at a time, while the program is stopped. */
#pragma once

#include "scan/code/decode.h"
#include "scan/code/sum.h"

struct walk {
    struct sum registers[CODE_REGISTERS];
    /* How many stores the walker has on record. Going back to a branch takes the later ones back.
     */
    size_t stores;

    /* With a function, calls are passed over, and a jump to an unknown place may lead anywhere in
     * it. With none, calls and returns are followed. */
    struct range function;
    unsigned most_visits; /* of one instruction, up to 15 */
    size_t budget;        /* in instructions */

    /* Whether a jump may lead there. NULL if the function says so. */
    bool (*is_code)(uintptr_t pc);

    /* Does the loads and stores, and sees every other step before the walk does it. */
    void (*visit)(struct walk *walk, const struct step *step, uintptr_t pc);
};

void walk_from(struct walk *walk, uintptr_t pc);

/* Copies the bytes if they can be read, by what the kernel said since walk_forget_pages(). */
bool walk_read(void *to, uintptr_t from, size_t bytes);
void walk_forget_pages(void);
