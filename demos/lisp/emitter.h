/* One function while it is being compiled: its code, constants, registers and variables.
 *
 * Registers are handed out like a stack. A closure copies the variables that it uses from the
 * functions around it, so one that can change lives in a box, and it is the box that is copied. */
#pragma once

#include "demos/lisp/vm.h"

enum { MAX_VARIABLES = 250 }; /* in scope in one function, and again captured by it */

struct variable {
    value name;
    bool boxed;
    bool captured;
    uint32_t index; /* of a register, or in the closure */
};

struct emitter {
    struct vm *vm;
    struct emitter *outer;
    size_t first_constant, first_instruction; /* on the VM's stacks */
    uint32_t free_register, register_count;
    size_t local_count, captured_count;
    struct variable locals[MAX_VARIABLES], captured[MAX_VARIABLES];
};

void emitter_begin(struct emitter *emitter, struct vm *vm, struct emitter *outer);
/* Returns the function, which is not a root. */
value emitter_finish(struct emitter *emitter, value name, uint32_t parameter_count);

/* Returns the instruction's index. */
uint32_t emitter_emit(struct emitter *emitter, enum opcode opcode, uint32_t a, uint32_t b);
/* Emits an instruction whose `b` is a new constant. */
void emitter_emit_with(struct emitter *emitter, enum opcode opcode, uint32_t a, value constant);
/* Emits a jump forward and returns a list of it and those in `pending`. The empty list is 0. */
uint32_t emitter_jump(struct emitter *emitter, enum opcode opcode, uint32_t a, uint32_t pending);
/* Makes the next instruction the target of a list of jumps. */
void emitter_land(struct emitter *emitter, uint32_t pending);

uint32_t emitter_take_register(struct emitter *emitter);
/* Names a register, and boxes its value if that can change. */
void emitter_declare(struct emitter *emitter, value name, uint32_t index, bool changes);
/* Returns NULL for a global. */
const struct variable *emitter_find(struct emitter *emitter, value name);
/* Loads the variable's value, or its box if it has one. */
void emitter_load(struct emitter *emitter, const struct variable *variable, uint32_t target);
