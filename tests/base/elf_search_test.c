#include "base/elf.h"
#include "tests/unit/suite.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static void compare_at(uintptr_t address)
{
    struct elf_object searched, found;
    ck_assert(elf_search_objects(address, &searched));
    ck_assert(elf_object_at(address, &found));
    ck_assert_ptr_eq(searched.map, found.map);
    ck_assert_ptr_eq(searched.segments, found.segments);
}

static int compare_object(struct dl_phdr_info *object, size_t bytes, void *count)
{
    (void)bytes;
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++) {
        if (at->p_type == PT_LOAD) {
            compare_at(object->dlpi_addr + at->p_vaddr);
            compare_at(object->dlpi_addr + at->p_vaddr + at->p_memsz - 1);
        }
    }
    ++*(int *)count;
    return 0;
}

START_TEST(the_search_for_older_releases_agrees_with_the_loader)
{
    int before = 0, after = 0;
    dl_iterate_phdr(compare_object, &before);
    void *library = dlopen(LIBBROKENLOCALE_SO, RTLD_NOW);
    ck_assert_ptr_nonnull(library);
    dl_iterate_phdr(compare_object, &after);
    ck_assert_int_eq(after, before + 1);

    struct elf_object object;
    uintptr_t inside = (uintptr_t)((struct link_map *)library)->l_ld;
    dlclose(library);
    ck_assert(!elf_search_objects(inside, &object));
    ck_assert(!elf_search_objects((uintptr_t)__builtin_frame_address(0), &object));
    ck_assert(!elf_search_objects(0, &object));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("elf search");
    tcase_add_test(tests, the_search_for_older_releases_agrees_with_the_loader);
    Suite *suite = suite_create("elf search");
    suite_add_tcase(suite, tests);
    return suite;
}
