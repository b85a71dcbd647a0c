/* The functions that every program starts with. */
#pragma once

#include "demos/lisp/vm.h"

/* Defines those that are written in C. */
void builtins_define(struct vm *vm);

/* The source of those that are written in Lisp. */
extern const char builtins_prelude[];
