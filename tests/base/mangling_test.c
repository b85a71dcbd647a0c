/* sanitizers: none, since they move the stack pointer that the stand-ins for _setjmp() read. */
#include "base/mangling.h"
#include "tests/unit/suite.h"

static const struct mangling schemes[] = {
    {0x9e3779b97f4a7c15, 17, true},
    {0x9e3779b97f4a7c15, 0, true},
    {0xffffffffffffffff, 33, true},
    {0, 0, true},
};
static struct mangling scheme;

static int save_by_scheme(jmp_buf buffer)
{
    ((uintptr_t *)buffer)[3] = mangling_apply(scheme, (uintptr_t)__builtin_dwarf_cfa());
    return 0;
}

static int save_multiplied(jmp_buf buffer)
{
    ((uintptr_t *)buffer)[3] = (uintptr_t)__builtin_dwarf_cfa() * 0x9e3779b97f4a7c15;
    return 0;
}

START_TEST(guard_and_rotation_are_found_wherever_they_come_from)
{
    scheme = schemes[_i];
    struct mangling found = mangling_derive(save_by_scheme);
    ck_assert(found.is_known);
    ck_assert_uint_eq(found.guard, scheme.guard);
    ck_assert_uint_eq(found.rotation, scheme.rotation);

    unsigned shift = 16 * mangling_steady_quarter(found);
    ck_assert_uint_eq((uint16_t)(mangling_apply(found, 0) >> shift),
                      (uint16_t)(mangling_apply(found, ((uintptr_t)1 << 47) - 1) >> shift));
}
END_TEST

START_TEST(any_other_scheme_is_unknown)
{
    ck_assert(!mangling_derive(save_multiplied).is_known);
    scheme = (struct mangling){0x9e3779b97f4a7c15, 9, true};
    ck_assert(!mangling_derive(save_by_scheme).is_known);
}
END_TEST

START_TEST(that_of_glibc_reveals_the_return_address)
{
    jmp_buf buffer;
    _setjmp(buffer);
    int found = 0;
    for (size_t i = 0; i < sizeof(__jmp_buf) / sizeof(uintptr_t); i++) {
        uintptr_t address = mangling_undo(mangling_of_glibc(), ((uintptr_t *)buffer)[i]);
        found += address - (uintptr_t)that_of_glibc_reveals_the_return_address_fn < 4 * KIB;
    }
    ck_assert_int_eq(found, 1);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("mangling");
    tcase_add_loop_test(tests, guard_and_rotation_are_found_wherever_they_come_from, 0,
                        COUNT_OF(schemes));
    tcase_add_test(tests, any_other_scheme_is_unknown);
    tcase_add_test(tests, that_of_glibc_reveals_the_return_address);
    Suite *suite = suite_create("mangling");
    suite_add_tcase(suite, tests);
    return suite;
}
