/* Values as text. Printing allocates nothing on the heap. */
#pragma once

#include <stdio.h>

#include "demos/lisp/value.h"

/* Strings inside lists are always quoted. What is circular or very deep ends in "...". */
void printer_print(FILE *out, value v, bool quoted);

struct description {
    char text[80];
};

/* The start of a value's quoted form, for an error message. */
struct description printer_describe(value v);
