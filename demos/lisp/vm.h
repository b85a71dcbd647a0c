/* The machine: registers, activations, symbols and errors.
 *
 * Its roots are the registers in use, each activation's function, the globals, and the constants
 * of functions being compiled. Functions move like any object, so an activation keeps an integer
 * program counter and never a pointer into code. */
#pragma once

#include <obstack.h>
#include <setjmp.h>

#include "demos/lisp/value.h"

struct activation {
    value function;
    uint32_t pc;
    uint32_t base; /* of its registers; the one before holds the closure, and takes the result */
    uint32_t top;  /* of its registers and all its callers' */
};

struct vm {
    struct tracegc_heap *heap;
    value *registers;
    struct activation *activations;
    size_t depth;

    struct obstack arena; /* symbols and syntax */
    void *symbol_tree;
    struct symbol *symbols;

    /* Stacks, on which an inner function is compiled above the one around it. */
    value *constants;
    size_t constant_count;
    struct instruction *code;
    size_t code_count;

    jmp_buf *handler;
    size_t handler_depth;
    uint32_t source_line; /* being read or compiled */
    char message[256];    /* of the last error */
};

enum { VM_MAX_CODE = 1 << 20 }; /* instructions, and so constants, in one top-level form */

struct builtin {
    const char *name;
    size_t min_arguments, max_arguments;
    /* The arguments are registers, so they stay up to date across allocations. */
    value (*call)(struct vm *vm, const value *arguments, size_t count);
};

/* Returns false with errno set. Either way, call vm_close. */
bool vm_open(struct vm *vm, struct tracegc_heap_options options);
void vm_close(struct vm *vm);

struct symbol *vm_intern(struct vm *vm, const char *name);

/* Calls a closure with the given arguments, which need not be roots. */
value vm_call(struct vm *vm, value callee, const value *arguments, size_t count);

/* Runs `body`, and returns false if it fails. The activations are then left for a backtrace. */
bool vm_protect(struct vm *vm, void (*body)(struct vm *vm, void *data), void *data);
__attribute__((noreturn, format(printf, 2, 3))) void vm_fail(struct vm *vm, const char *format,
                                                             ...);
