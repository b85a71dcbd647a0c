/* Source text to syntax trees. The trees live in the VM's arena, not on the heap, so that they can
 * carry line numbers and the compiler has nothing to root. */
#pragma once

#include "demos/lisp/vm.h"

struct syntax {
    enum { SYNTAX_CONSTANT, SYNTAX_STRING, SYNTAX_SYMBOL, SYNTAX_LIST } kind;
    uint32_t line;
    value constant; /* an integer, a boolean or the symbol */
    const char *bytes;
    size_t length;        /* of a string or list */
    struct syntax *first; /* of a list */
    struct syntax *next;  /* in the list around it */
};

/* Returns the first top-level form, or NULL. `text[length]` must be 0. Without `numbered`, every
 * line is 0. Marks as assigned the symbols that a set! names. */
struct syntax *reader_read(struct vm *vm, const char *text, size_t length, bool numbered);

/* Whether `syntax` is the symbol of that name. */
bool reader_is_word(const struct syntax *syntax, const char *word);
