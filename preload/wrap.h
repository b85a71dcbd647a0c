/* Defining the wrapper of a libc function, from its type and the system call that it comes down to.
 * The compiler holds the types to libc's headers. The parameters are named a, b, c and so on. */
#pragma once

#include "runtime/calls/checking.h"
#include "runtime/next.h"

#include <unistd.h>

#define WRAP_FIRST_1(a, ...) a
#define WRAP_FIRST_2(a, b, ...) a, b
#define WRAP_FIRST_3(a, b, c, ...) a, b, c
#define WRAP_FIRST_4(a, b, c, d, ...) a, b, c, d
#define WRAP_FIRST_5(a, b, c, d, e, ...) a, b, c, d, e
#define WRAP_FIRST_6(a, b, c, d, e, f, ...) a, b, c, d, e, f
#define WRAP_FIRST_7(a, b, c, d, e, f, g) a, b, c, d, e, f, g

/* Each of these takes a list of types, and makes a list that is as long. */
#define WRAP_PARAMETERS(...) WRAP_EACH(WRAP_PARAMETER, __VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, )
#define WRAP_NAMES(...) WRAP_EACH(WRAP_NAME, __VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, )
#define WRAP_LOADS(...) WRAP_EACH(WRAP_LOAD, __VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, )
#define WRAP_PARAMETER(type, name, index) type name
#define WRAP_NAME(type, name, index) name
#define WRAP_LOAD(type, name, index) (type) call->arguments[index]
#define WRAP_EACH(form, A, B, C, D, E, F, G, count, ...) \
    WRAP_FIRST_##count(form(A, a, 0), form(B, b, 1), form(C, c, 2), form(D, d, 3), form(E, e, 4), \
                       form(F, f, 5), form(G, g, 6))

/* The function returns the value of `body`. */
#define WRAP_WITH(type, name, types, body) \
    EXPORT type name types; \
    type name(WRAP_PARAMETERS types) \
    { \
        return (type)(body); \
    }

/* Its arguments are the system call's first ones, and any others follow `number`. */
#define WRAP(type, name, types, ...) WRAP_OR(NULL, type, name, types, __VA_ARGS__)
#define WRAP_OR(stand_in, type, name, types, number, ...) \
    static attempt_fn attempt_##name; \
    WRAP_WITH(type, name, types, \
              WRAP_MAKE(attempt_##name, number, WRAP_NAMES types, ##__VA_ARGS__)) \
    static long attempt_##name(const struct system_call *call) \
    { \
        return (long)NEXT_OR(name, stand_in)(WRAP_LOADS types); \
    }
#define WRAP_MAKE(attempt, ...) checking_make(&SYSTEM_CALL(__VA_ARGS__), attempt, true)

/* The same where an older glibc has no function for the system call. */
#define WRAP_RECENT(type, name, types, ...) \
    static type bare_##name(WRAP_PARAMETERS types) \
    { \
        return (type)NEXT(syscall)(SYS_##name, WRAP_NAMES types, ##__VA_ARGS__); \
    } \
    WRAP_OR(bare_##name, type, name, types, SYS_##name, ##__VA_ARGS__)

/* It only waits, and the system call that follows has its arguments in other places. */
#define WRAP_REORDERED(type, name, types, ...) \
    WRAP_WITH(type, name, types, CALL_LIBC(NEXT(name)(WRAP_NAMES types), __VA_ARGS__))
