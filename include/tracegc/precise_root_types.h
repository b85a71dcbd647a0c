/* How TRACEGC_ROOTS checks its arguments. Include <tracegc/precise.h>, and use nothing from here.
 *
 * Each must point to one word. A `void *` may, but is more often a reference whose & was forgotten,
 * so it gets a warning. In C the first 16 arguments are checked. */
#ifndef TRACEGC_PRECISE_ROOT_TYPES_H
#define TRACEGC_PRECISE_ROOT_TYPES_H

#define TRACEGC_UNTYPED_ROOT \
    __attribute__((deprecated("TRACEGC_ROOTS was given a void *: add the &, or cast to void **")))

#ifdef __cplusplus

extern "C++" {
struct tracegc_root_argument {
    template <typename T> tracegc_root_argument(T *)
    {
        (void)sizeof(char[sizeof(T) == 8 ? 1 : -1]); /* a root must be the address of one word */
    }
    TRACEGC_UNTYPED_ROOT tracegc_root_argument(void *)
    {
    }
    TRACEGC_UNTYPED_ROOT tracegc_root_argument(volatile void *)
    {
    }
};
}

/* In a branch that is never taken, so that no argument is evaluated twice. */
#define TRACEGC_CHECK_ROOT_TYPES(name, ...) \
    if (false) { \
        __attribute__((unused)) const tracegc_root_argument name[] = {__VA_ARGS__}; \
    } \
    (void)0

#else

struct tracegc_typed_root {
    char argument;
};

struct tracegc_untyped_root {
    char argument TRACEGC_UNTYPED_ROOT;
};

#define TRACEGC_IF_UNTYPED(slot, then, otherwise) \
    _Generic((slot), void * : (then), volatile void * : (then), default : (otherwise))

#define TRACEGC_CHECK_ROOT(slot) \
    _Static_assert(sizeof *TRACEGC_IF_UNTYPED(slot, (void **)0, slot) == \
                       8 * sizeof TRACEGC_IF_UNTYPED(slot, (struct tracegc_untyped_root *)0, \
                                                     (struct tracegc_typed_root *)0) \
                               ->argument, \
                   "TRACEGC_ROOTS needs the address of a variable of one word, which " #slot \
                   " is not");

#define TRACEGC_CHECK_4_ROOTS(a, b, c, d) \
    TRACEGC_CHECK_ROOT(a) TRACEGC_CHECK_ROOT(b) TRACEGC_CHECK_ROOT(c) TRACEGC_CHECK_ROOT(d)
#define TRACEGC_CHECK_16_ROOTS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
    TRACEGC_CHECK_4_ROOTS(a, b, c, d) \
    TRACEGC_CHECK_4_ROOTS(e, f, g, h) \
    TRACEGC_CHECK_4_ROOTS(i, j, k, l) TRACEGC_CHECK_4_ROOTS(m, n, o, p)
#define TRACEGC_CHECK_PADDED_ROOTS(x, ...) \
    TRACEGC_CHECK_16_ROOTS(__VA_ARGS__, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x)

#define TRACEGC_CHECK_ROOT_TYPES(name, ...) \
    __extension__ struct name { \
        TRACEGC_CHECK_PADDED_ROOTS((void **)0, __VA_ARGS__) \
        char checked; \
    }

#endif

#endif
