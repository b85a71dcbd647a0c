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
        /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
        (void)sizeof(char[sizeof(T) == 8 ? 1 : -1]); /* a root must be the address of one word */
    }
    TRACEGC_UNTYPED_ROOT tracegc_root_argument(void *)
    {
    }
    tracegc_root_argument(volatile void *)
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

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */

/* An argument may be empty, as padding or after a trailing comma. Adding 0 makes that an int. */
#define TRACEGC_ROOT_BYTES(slot) \
    sizeof *_Generic(slot, void * : (void **)0, volatile void * : (void **)0, int : (void **)0, default : (slot))
#define TRACEGC_WARN_IF_UNTYPED(slot) \
    sizeof _Generic(slot, void * : (struct tracegc_untyped_root *)0, default : (struct tracegc_typed_root *)0)->argument

#define TRACEGC_CHECK_ROOT(slot) \
    (TRACEGC_WARN_IF_UNTYPED(slot) + sizeof(struct { \
         unsigned a_root_must_be_the_address_of_one_word : TRACEGC_ROOT_BYTES(slot) == 8 ? 1 : -1; \
     }))

#define TRACEGC_CHECK_4_ROOTS(a, b, c, d) \
    (TRACEGC_CHECK_ROOT((a + 0)) + TRACEGC_CHECK_ROOT((b + 0)) + TRACEGC_CHECK_ROOT((c + 0)) + \
     TRACEGC_CHECK_ROOT((d + 0)))
#define TRACEGC_CHECK_16_ROOTS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
    (TRACEGC_CHECK_4_ROOTS(a, b, c, d) + TRACEGC_CHECK_4_ROOTS(e, f, g, h) + \
     TRACEGC_CHECK_4_ROOTS(i, j, k, l) + TRACEGC_CHECK_4_ROOTS(m, n, o, p))

#define TRACEGC_CHECK_ROOT_TYPES(name, ...) \
    enum { \
        name = __extension__ TRACEGC_CHECK_16_ROOTS(__VA_ARGS__, , , , , , , , , , , , , , , , ) \
    }

/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif

#endif
