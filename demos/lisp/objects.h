/* The VM's side of the contract with the collector: the object model, and the constructors.
 * Each constructor may move every object, and fails the program if the heap is full. */
#pragma once

#include "demos/lisp/vm.h"

struct tracegc_heap *objects_create_heap(const struct tracegc_heap_options *options);

value objects_cons(struct vm *vm, value car, value cdr);
/* With NULL for `bytes` the caller fills the string in. Otherwise they must not be in the heap. */
value objects_string(struct vm *vm, const char *bytes, size_t length);
/* `constants` must be roots. */
value objects_function(struct vm *vm, const struct function *shape, const value *constants,
                       const struct instruction *code);
/* `captured` must be roots. */
value objects_closure(struct vm *vm, value function, const value *captured);
value objects_entries(struct vm *vm, size_t capacity, bool weak);
value objects_table(struct vm *vm, value entries);
