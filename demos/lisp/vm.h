/* One thread's machine: registers, activations, symbols and errors.
 *
 * Its roots are the registers in use, each activation's function, the globals, and the constants
 * of functions being compiled. Functions move like any object, so an activation keeps an integer
 * program counter and never a pointer into code. */
#pragma once

#include <obstack.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#include "demos/lisp/value.h"

struct activation {
    value function;
    uint32_t pc;
    uint32_t base; /* of its registers; the one before holds the closure, and takes the result */
    uint32_t top;  /* of its registers and all its callers' */
};

/* What all the machines of a program have in common. */
struct shared {
    /* For what follows it. No safepoint comes while it is held, so waiting needs no step out. */
    pthread_mutex_t lock;
    struct obstack symbol_arena;
    void *symbol_tree;
    struct symbol *symbols;
    struct thread *threads; /* that have not been joined */
    int64_t thread_count;

    pthread_mutex_t program_lock;
    atomic_bool cancelled;
};

struct vm {
    struct tracegc_heap *heap;
    struct shared *shared;
    bool is_first; /* and so owns both of those, and does all the reading and compiling */
    value *registers;
    struct activation *activations;
    size_t depth;

    struct obstack arena; /* for syntax */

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

/* Both return false with errno set. Either way, call vm_close, for the first machine last. */
bool vm_open(struct vm *vm, struct shared *shared, struct tracegc_heap_options options);
bool vm_open_beside(struct vm *vm, const struct vm *other);
void vm_close(struct vm *vm);

struct symbol *vm_intern(struct vm *vm, const char *name);

/* Calls a closure with the given arguments, which need not be roots. */
value vm_call(struct vm *vm, value callee, const value *arguments, size_t count);

/* A body for vm_protect: replaces the closure in a slot with its result. */
void vm_call_in_place(struct vm *vm, void *slot);

/* Fails if vm_protect would, for being nested too deep. */
void vm_check_handlers(struct vm *vm);
/* Runs `body`, and returns false if it fails. The activations are then left for a backtrace. */
bool vm_protect(struct vm *vm, void (*body)(struct vm *vm, void *data), void *data);
__attribute__((noreturn, format(printf, 2, 3))) void vm_fail(struct vm *vm, const char *format,
                                                             ...);
/* With the last message. */
__attribute__((noreturn)) void vm_fail_again(struct vm *vm);
