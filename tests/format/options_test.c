#include "format/options.h"
#include "tests/unit/suite.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int complaint_count;
static char last_complaint[256];

static void record(void *unused, const char *line)
{
    (void)unused;
    complaint_count++;
    snprintf(last_complaint, sizeof last_complaint, "%s", line);
}

static struct options parse(const char *text)
{
    struct options options = OPTIONS_DEFAULT;
    complaint_count = 0;
    options_parse(&options, text, record, NULL);
    return options;
}

START_TEST(every_option_reaches_its_field)
{
    struct options options = parse("mode=audit:marking=snapshot:stress=16M:limit=2G:sample=1:"
                                   "stats=1:leaks=1:verify=1:log=a b:help");
    ck_assert_int_eq(complaint_count, 0);
    ck_assert(options.mode == MODE_AUDIT && options.marking == MARKING_CLONE);
    ck_assert_uint_eq(options.stress_bytes, 16 * MIB);
    ck_assert_uint_eq(options.limit_bytes, 2 * GIB);
    ck_assert_uint_eq(options.sample_bytes, 1);
    ck_assert(options.stats && options.leaks && options.verify && options.help);
    ck_assert_uint_eq(options.log.length, 3);
    ck_assert_mem_eq(options.log.start, "a b", 3);
}
END_TEST

START_TEST(names_parse_back_to_their_values)
{
    char text[64];
    snprintf(text, sizeof text, "marking=%s:mode=%s", options_marking_name(_i),
             options_mode_name(_i % 3));
    ck_assert_int_eq(parse(text).marking, _i);
    ck_assert_int_eq(parse(text).mode, _i % 3);
}
END_TEST

START_TEST(text_as_users_save_it_means_the_same)
{
    struct options options = parse("\xef\xbb\xbf stats = Yes ::\tstress= 16 MiB :mode=OFF\r\n");
    ck_assert_int_eq(complaint_count, 0);
    ck_assert(options.stats && options.stress_bytes == 16 * MIB && options.mode == MODE_OFF);
}
END_TEST

START_TEST(the_last_setting_wins)
{
    ck_assert(!parse("stats=1:stats=0").stats);
}
END_TEST

static const char *const bad_settings[] = {"colour=1",
                                           "=1",
                                           "sample",
                                           "sample=",
                                           "sample=-1",
                                           "sample=1X",
                                           "sample=M",
                                           "sample=1.5G",
                                           "sample=16777216T",
                                           "sample=18446744073709551616",
                                           "mode=aud",
                                           "mode=offs",
                                           "stats=2",
                                           "log=",
                                           "mode=collect|audit"};

START_TEST(a_bad_setting_is_named_and_leaves_the_others)
{
    char text[128];
    snprintf(text, sizeof text, "verify=1:%s:leaks=1", bad_settings[_i]);
    struct options options = parse(text);
    ck_assert_int_eq(complaint_count, 1);
    ck_assert_ptr_nonnull(strstr(last_complaint, bad_settings[_i]));
    ck_assert(options.verify && options.leaks && !options.stats && !options.log.length);
    ck_assert_uint_eq(options.sample_bytes, 16 * KIB);
    ck_assert_int_eq(options.mode, strstr(bad_settings[_i], "mode") ? MODE_OFF : MODE_COLLECT);
}
END_TEST

static const char *const mistyped_modes[] = {
    "mode=audti", "mode=newer",       "mode=",      "audit",       "mdoe=OFF",
    "mode audit", "stats=1,mode=off", "mode:audit", "--mode=audit"};

START_TEST(a_mistyped_mode_never_reclaims)
{
    ck_assert_int_eq(parse(mistyped_modes[_i]).mode, MODE_OFF);
    ck_assert_int_ge(complaint_count, 1);
    ck_assert_int_eq(parse("mode=audit:mode=audti").mode, MODE_AUDIT);
}
END_TEST

START_TEST(a_complaint_goes_to_a_log_named_after_it)
{
    char path[] = "/tmp/options.XXXXXX", text[64], logged[256] = "";
    int fd = mkstemp(path);
    snprintf(text, sizeof text, "\033[2J=1:log=%s", path);
    struct options options;
    options_load(&options, text);
    unlink(path);
    ck_assert_int_gt(read(fd, logged, sizeof logged - 1), 0);
    ck_assert_msg(
        fnmatch("tracegc: ignoring unknown option '[?][[]2J=1'; TRACEGC_OPTIONS=help lists them"
                " time=20*Z pid=[1-9]* name=options_test*\n",
                logged, 0) == 0,
        "%s", logged);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("options");
    tcase_add_test(tests, every_option_reaches_its_field);
    tcase_add_loop_test(tests, names_parse_back_to_their_values, 0, MARKING_CLONE + 1);
    tcase_add_test(tests, text_as_users_save_it_means_the_same);
    tcase_add_test(tests, the_last_setting_wins);
    tcase_add_loop_test(tests, a_bad_setting_is_named_and_leaves_the_others, 0,
                        COUNT_OF(bad_settings));
    tcase_add_loop_test(tests, a_mistyped_mode_never_reclaims, 0, COUNT_OF(mistyped_modes));
    tcase_add_test(tests, a_complaint_goes_to_a_log_named_after_it);
    Suite *suite = suite_create("options");
    suite_add_tcase(suite, tests);
    return suite;
}
