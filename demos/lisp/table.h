/* Hash tables. Strings are the same key if their bytes are, and other objects only if they are the
 * same object. An entry of a weak table is an ephemeron: it lasts as long as its key does. */
#pragma once

#include "demos/lisp/vm.h"

value table_new(struct vm *vm, bool weak);
/* Returns ABSENT for a missing key. */
value table_get(struct vm *vm, value table, value key);
void table_set(struct vm *vm, value table, value key, value datum);
void table_delete(struct vm *vm, value table, value key);
/* A new list of (key . datum) pairs. */
value table_to_list(struct vm *vm, value table);
