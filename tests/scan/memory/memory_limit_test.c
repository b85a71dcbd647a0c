#include "scan/memory/memory_limit.h"
#include "tests/unit/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOUNT_2(root, point) "30 20 0:9 " root " " point " rw shared:4 - cgroup2 cgroup2 rw\n"
#define MOUNT_1(root, point, list) "31 20 0:8 " root " " point " rw - cgroup cgroup rw," list "\n"

static const struct {
    const char *membership, *mounts, *path, *top;
} places[] = {
    {"0::/a/b\n", MOUNT_2("/", "/cg"), "/cg/a/b", "/cg"},
    {"0::/\n", MOUNT_2("/", "/cg"), "/cg", "/cg"},
    {"0::/a:b c\n", MOUNT_2("/", "/c\\040g"), "/c g/a:b c", "/c g"},
    {"5:cpu:/x\n4:blkio,memory:/a\n0::/y\n",
     MOUNT_2("/", "/unified") MOUNT_1("/", "/cpu", "cpu") MOUNT_1("/", "/mem", "blkio,memory"),
     "/mem/a", "/mem"},
    {"4:memory:/docker/1/a\n", MOUNT_1("/docker/1", "/mem", "memory"), "/mem/a", "/mem"},
    {"4:memory:/docker/12\n", MOUNT_1("/docker/1", "/mem", "memory"), NULL, NULL},
    {"4:memory:/a\n", MOUNT_2("/", "/cg"), NULL, NULL},
    {"", MOUNT_2("/", "/cg"), NULL, NULL},
};

START_TEST(the_cgroup_is_found_under_its_mount)
{
    struct cgroup_place place;
    ck_assert_int_eq(cgroup_locate(places[_i].membership, places[_i].mounts, &place),
                     places[_i].path != NULL);
    if (places[_i].path) {
        ck_assert_str_eq(place.path, places[_i].path);
        ck_assert_uint_eq(place.mount_length, strlen(places[_i].top));
    }
}
END_TEST

static char top[] = "/tmp/cgroup.XXXXXX";
static struct cgroup_place leaf;

static void make_tree(void)
{
    ck_assert(mkdtemp(top) && chdir(top) == 0 && mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0);
    snprintf(leaf.path, sizeof leaf.path, "%s/a/b", top);
    leaf.mount_length = strlen(top);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(void)
{
    nftw(top, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(the_ancestor_with_least_room_decides)
{
    struct memory_limit limit;
    put("a/b/memory.max", "max\n");
    ck_assert(!memory_limit_read_at(&leaf, &limit));

    put("a/b/memory.high", "500\n");
    put("a/b/memory.current", "100\n");
    ck_assert(memory_limit_read_at(&leaf, &limit));
    ck_assert(limit.limit_bytes == 500 && limit.used_bytes == 100);

    put("a/memory.max", "1000\n");
    put("a/memory.current", "990\n");
    put("a/memory.stat", "anon 700\nfile 290\nshmem 90\ninactive_file 150\nactive_file 50\n");
    ck_assert(memory_limit_read_at(&leaf, &limit));
    ck_assert(limit.limit_bytes == 1000 && limit.used_bytes == 790);
}
END_TEST

START_TEST(version_1_tells_of_a_hidden_ancestor)
{
    struct memory_limit limit;
    leaf.is_version_1 = true;
    put("memory.limit_in_bytes", "9223372036854771712\n");
    put("memory.usage_in_bytes", "300\n");
    ck_assert(!memory_limit_read_at(&leaf, &limit));
    put("memory.stat", "active_file 1\nhierarchical_memory_limit 800\ntotal_active_file 100\n");
    ck_assert(memory_limit_read_at(&leaf, &limit));
    ck_assert(limit.limit_bytes == 800 && limit.used_bytes == 200);
}
END_TEST

START_TEST(available_memory_is_within_the_machine)
{
    ck_assert_uint_le(memory_available_bytes(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    ck_assert_uint_gt(memory_available_bytes(), MIB);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("memory_limit");
    tcase_add_checked_fixture(tests, make_tree, remove_tree);
    tcase_add_loop_test(tests, the_cgroup_is_found_under_its_mount, 0, COUNT_OF(places));
    tcase_add_test(tests, the_ancestor_with_least_room_decides);
    tcase_add_test(tests, version_1_tells_of_a_hidden_ancestor);
    tcase_add_test(tests, available_memory_is_within_the_machine);
    Suite *suite = suite_create("memory_limit");
    suite_add_tcase(suite, tests);
    return suite;
}
