/* Bytes in flight are found, and the program then reads exactly what it would have. */
#include "base/os.h"
#include "scan/kernel/handed.h"
#include "scan/kernel/pipes.h"
#include "scan/kernel/sockets.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

static const char secret[] = "a pointer";
static char filler[200 * KIB];
static struct descriptors descriptors;
static int found;

static void search(void *unused, const struct root *root)
{
    (void)unused;
    const char *at = (const char *)root->range.start, *end = (const char *)root->range.end;
    for (; (at = memmem(at, (size_t)(end - at), secret, sizeof secret)); at++)
        found++;
}

static reason look(void)
{
    static struct kernel_copies copies;
    found = 0;
    ck_assert_pstr_eq(descriptors_survey(&descriptors, 0), NULL);
    kernel_pipes_copy(&descriptors, &copies);
    kernel_sockets_copy(&descriptors, &copies);
    return kernel_copies_drain(&copies, search, NULL);
}

static void require_found(int count)
{
    for (int round = 0; round < 2; round++) {
        ck_assert_pstr_eq(look(), NULL);
        ck_assert_int_eq(found, count);
    }
}

static void put(int fd, const void *bytes, size_t count)
{
    ck_assert_int_eq(write(fd, bytes, count), count);
}

static void take(int fd, const void *bytes, size_t count)
{
    static char got[sizeof filler];
    ck_assert_int_eq(read(fd, got, count), count);
    ck_assert_mem_eq(got, bytes, count);
}

START_TEST(an_enlarged_pipe_is_copied_whole)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, _i ? O_DIRECT : 0), 0);
    ck_assert_int_gt(fcntl(ends[0], F_SETPIPE_SZ, 2 * sizeof filler), 0);
    put(ends[1], filler, sizeof filler);
    put(ends[1], secret, sizeof secret);
    require_found(1);
    take(ends[0], filler, 100);
}
END_TEST

static bool refuse_tee(long number, const long arguments[6])
{
    (void)arguments;
    return number != SYS_tee;
}

START_TEST(a_pipe_that_cannot_be_copied_matters_only_if_it_is_ones_own)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    put(ends[1], secret, sizeof secret);
    ck_assert_int_eq(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    os_set_gate(refuse_tee);
    ck_assert_pstr_eq(look(), "a pipe holds bytes that cannot be copied");
    close(ends[1]);
    require_found(0);
}
END_TEST

START_TEST(datagrams_behind_empty_and_large_ones_are_found)
{
    int ends[2], offset = 0;
    ck_assert_int_eq(socketpair(AF_UNIX, _i ? SOCK_DGRAM : SOCK_SEQPACKET, 0, ends), 0);
    memcpy(filler + 70 * KIB, secret, sizeof secret);
    put(ends[1], "", 0);
    put(ends[1], filler, 80 * KIB);
    put(ends[1], "", 0);
    put(ends[1], secret, sizeof secret);
    require_found(2);
    ck_assert(descriptors_socket_option(ends[0], SO_PEEK_OFF, &offset) == 0 && offset == -1);
    ck_assert_int_eq(recv(ends[0], &offset, 1, 0), 0);
    take(ends[0], filler, 80 * KIB);
}
END_TEST

START_TEST(the_programs_own_peek_offset_is_kept)
{
    int ends[2], offset = 4;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert_int_eq(setsockopt(ends[0], SOL_SOCKET, SO_PEEK_OFF, &offset, sizeof offset), 0);
    put(ends[1], secret, sizeof secret);
    require_found(1);
    ck_assert(descriptors_socket_option(ends[0], SO_PEEK_OFF, &offset) == 0 && offset == 4);
}
END_TEST

static void connect_to_self(int ends[2])
{
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof name;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(listener, (struct sockaddr *)&name, length) == 0 && listen(listener, 1) == 0);
    ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&name, &length), 0);
    ck_assert_int_eq(connect(ends[1], (struct sockaddr *)&name, length), 0);
    ck_assert_int_ge(ends[0] = accept(listener, NULL, NULL), 0);
}

START_TEST(bytes_that_a_connection_has_not_sent_cannot_be_known)
{
    int ends[2];
    connect_to_self(ends);
    while (send(ends[1], filler, sizeof filler, MSG_DONTWAIT) > 0)
        continue;
    ck_assert_pstr_eq(look(), "a connection to the program itself holds unsent bytes");
}
END_TEST

START_TEST(a_pending_error_is_left_for_the_program)
{
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    put(ends[0], secret, sizeof secret);
    put(ends[1], secret, sizeof secret);
    close(ends[1]);
    ck_assert_pstr_eq(look(), "a socket holds bytes that cannot be copied");
    ck_assert(read(ends[0], filler, 1) == -1 && errno == ECONNRESET);
    require_found(1);
}
END_TEST

START_TEST(the_highest_descriptor_is_found_without_proc)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    put(ends[1], secret, sizeof secret);
    ck_assert_int_eq(dup2(ends[0], 1023), 1023);
    close(ends[0]);
    require_found(1);
}
END_TEST

static bool add_up(void *sum, uint32_t major, uint64_t value)
{
    *(uint64_t *)sum += value;
    return major != 0;
}

START_TEST(notes_grow_and_are_replaced_and_erased)
{
    enum { COUNT = 50000 };
    const uint64_t one = (uint64_t)1 << 40;
    uint64_t olds = 0, sum = 0;
    for (uint32_t i = 0; i < 2 * COUNT; i++)
        olds += handed_swap(HANDED_EPOLL, i % 2, i % COUNT, one);
    ck_assert_uint_eq(olds, COUNT * one);
    handed_swap(HANDED_TIMER, 1, 1, one);
    ck_assert_uint_eq(handed_swap(HANDED_EPOLL, 1, 1, 7), one);
    ck_assert(handed_each(HANDED_EPOLL, add_up, &sum) && sum == (COUNT - 1) * one);
    sum = 0;
    ck_assert(handed_each(HANDED_EPOLL, add_up, &sum) && sum == (COUNT / 2 - 1) * one);
    ck_assert_uint_eq(handed_get(HANDED_TIMER, 1, 1), one);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("kernel");
    tcase_add_loop_test(tests, an_enlarged_pipe_is_copied_whole, 0, 2);
    tcase_add_test(tests, a_pipe_that_cannot_be_copied_matters_only_if_it_is_ones_own);
    tcase_add_loop_test(tests, datagrams_behind_empty_and_large_ones_are_found, 0, 2);
    tcase_add_test(tests, the_programs_own_peek_offset_is_kept);
    tcase_add_test(tests, bytes_that_a_connection_has_not_sent_cannot_be_known);
    tcase_add_test(tests, a_pending_error_is_left_for_the_program);
    tcase_add_test(tests, the_highest_descriptor_is_found_without_proc);
    tcase_add_test(tests, notes_grow_and_are_replaced_and_erased);
    Suite *suite = suite_create("kernel");
    suite_add_tcase(suite, tests);
    return suite;
}
