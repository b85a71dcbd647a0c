/* Syntax trees to register code, in one pass. */
#pragma once

#include "demos/lisp/reader.h"

/* Returns a closure of no parameters that evaluates one top-level form. It is not a root. */
value compiler_compile(struct vm *vm, const struct syntax *form);
