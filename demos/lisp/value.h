/* Lisp values. A value is one word whose low three bits say what it is. The heap holds only
 * payloads: nothing in an object tells its kind, and a cons cell is exactly two words. */
#pragma once

#include <tracegc/precise.h>

typedef tracegc_value value;

enum tag {
    TAG_ATOM, /* constants, symbols and builtins, told apart by two more bits */
    TAG_INTEGER,
    TAG_CONS,
    TAG_STRING,
    TAG_CLOSURE,
    TAG_FUNCTION,
    TAG_TABLE,
    TAG_ENTRIES
};

enum { TAG_BITS = 3, TAG_MASK = 7, ATOM_BITS = 5, ATOM_MASK = 31 };
enum atom {
    ATOM_CONSTANT = 0 << TAG_BITS,
    ATOM_SYMBOL = 1 << TAG_BITS,
    ATOM_BUILTIN = 2 << TAG_BITS
};

/* NIL is 0, so a new object is full of empty lists. ABSENT is never a program's value: it fills
 * unbound variables and the table entries that were deleted or collected. */
enum { NIL = 0, FALSE = 1 << ATOM_BITS, TRUE = 2 << ATOM_BITS, ABSENT = 3 << ATOM_BITS };

#define INTEGER_MAX (INT64_MAX >> TAG_BITS)
#define INTEGER_MIN (INT64_MIN >> TAG_BITS)

struct cons {
    value car, cdr;
};

struct string {
    size_t length;
    char bytes[];
};

/* r[] is the activation's registers, and k[] its function's constants. */
enum opcode {
    OP_CONSTANT,    /* r[a] = k[b] */
    OP_MOVE,        /* r[a] = r[b] */
    OP_CAPTURED,    /* r[a] = the closure's captured[b] */
    OP_GLOBAL,      /* r[a] = the global named k[b] */
    OP_SET_GLOBAL,  /* the global named k[b] = r[a] */
    OP_DEFINE,      /* the same, for a global that may be unbound */
    OP_BOX,         /* r[a] = a new box that holds r[a] */
    OP_UNBOX,       /* r[a] = what the box r[a] holds for the variable named k[b] */
    OP_SET_BOX,     /* the box r[b] now holds r[a] */
    OP_CLOSURE,     /* r[a] = a closure of function k[b] over r[a], r[a + 1] and so on */
    OP_JUMP,        /* pc = b */
    OP_JUMP_IF,     /* pc = b, unless r[a] is #f */
    OP_JUMP_UNLESS, /* pc = b, if r[a] is #f */
    OP_CALL,        /* r[a] = r[a] applied to the b registers after it */
    OP_TAIL_CALL,   /* the same, but a closure takes over this activation */
    OP_RETURN       /* return r[a] */
};

struct instruction {
    uint32_t opcode : 8, a : 24;
    uint32_t b;
    uint32_t line; /* 0 in the prelude */
};

struct function {
    value name; /* a symbol */
    uint32_t parameter_count, register_count, captured_count, constant_count, instruction_count;
    value constants[]; /* and then the instructions */
};

struct closure {
    size_t captured_count;
    value function;
    value captured[];
};

struct table {
    value entries;
    size_t filled; /* entries that are or once were in use */
};

struct entries {
    size_t capacity; /* a power of two */
    bool weak;
    struct table_entry {
        value key, datum;
        bool filled;
    } at[];
};

/* Symbols last as long as the VM, outside the heap. */
struct symbol {
    const char *name;
    value global;
    bool assigned; /* some set! names it, so every variable of this name lives in a box */
    struct symbol *next;
};

static inline enum tag value_tag(value v)
{
    return v & TAG_MASK;
}

static inline void *value_payload(value v)
{
    return (void *)(v & ~(value)TAG_MASK);
}

static inline bool value_is_atom(value v, enum atom kind)
{
    return (v & ATOM_MASK) == kind;
}

static inline value value_of_integer(int64_t integer)
{
    return (value)integer << TAG_BITS | TAG_INTEGER;
}

static inline int64_t value_integer(value v)
{
    return (int64_t)v >> TAG_BITS;
}

static inline value value_of_atom(const void *pointer, enum atom kind)
{
    return (value)pointer << ATOM_BITS | kind;
}

static inline void *value_atom(value v)
{
    return (void *)(v >> ATOM_BITS);
}

static inline const char *value_symbol_name(value v)
{
    return ((const struct symbol *)value_atom(v))->name;
}

static inline struct instruction *function_code(struct function *function)
{
    return (struct instruction *)(function->constants + function->constant_count);
}
