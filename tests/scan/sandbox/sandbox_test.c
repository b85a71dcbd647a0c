#include "scan/sandbox/filters.h"
#include "scan/sandbox/probe.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { RANDOM_STEPS = 40, LARGEST_ERRNO = 4095 };

#define STEP(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define ANSWER_IF(call, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), BPF_STMT(BPF_RET, verdict)
#define ALLOW BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static const long none[6];

/* False under an emulator. */
static bool install(struct sock_filter *program, size_t length)
{
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, program}) == 0)
        return true;
    ck_assert_int_eq(prctl(PR_GET_SECCOMP), -1);
    return false;
}

static uint32_t pick(unsigned *seed, uint32_t count)
{
    return (uint32_t)rand_r(seed) % count;
}

static struct sock_filter random_step(unsigned *seed, uint32_t steps_left)
{
    static const uint16_t sums[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR};
    static const uint16_t jumps[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint16_t moves[] = {BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA, BPF_ALU | BPF_NEG,
                                     BPF_LDX | BPF_IMM,  BPF_LD | BPF_LEN,   BPF_LDX | BPF_LEN};
    static const uint16_t cells[] = {BPF_ST, BPF_STX, BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM};
    uint16_t source = pick(seed, 2) ? BPF_X : BPF_K;
    uint32_t k = (uint32_t)rand_r(seed) * 3, near = min_size(steps_left, 3);
    switch (pick(seed, 10)) {
    case 0:
        return STEP(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args) + 4 * pick(seed, 12));
    case 1:
        return STEP(moves[pick(seed, COUNT_OF(moves))], k);
    case 2:
        return STEP(cells[pick(seed, COUNT_OF(cells))], 0);
    case 3:
        return STEP(BPF_ALU | (k & 64 ? BPF_LSH : BPF_RSH) | source, k % 32);
    case 4:
        return k & 64 ? STEP(BPF_ALU | BPF_DIV, k % 7 + 1) : STEP(BPF_JMP | BPF_JA, k % near);
    case 5:
        return (struct sock_filter){BPF_JMP | jumps[pick(seed, 4)] | source, pick(seed, near),
                                    pick(seed, near), k};
    default:
        return STEP(BPF_ALU | sums[pick(seed, COUNT_OF(sums))] | source, k);
    }
}

/* The filter folds its result into the errno of a call that no sanitizer makes. */
START_TEST(the_interpreter_agrees_with_the_kernel)
{
    unsigned seed = (unsigned)_i + 1;
    struct sock_filter program[RANDOM_STEPS + 16] = {
        LOAD_NUMBER, BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getpriority, 1, 0), ALLOW,
        BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args)), BPF_STMT(BPF_ST, 0)};
    size_t length = 5;
    for (uint32_t left = RANDOM_STEPS; left > 0; left--)
        program[length++] = random_step(&seed, left);
    program[length++] = STEP(BPF_ALU | BPF_MUL, 0x9e3779b1);
    program[length++] = STEP(BPF_ALU | BPF_RSH, 20);
    program[length++] = STEP(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO);
    program[length++] = STEP(BPF_RET | BPF_A, 0);
    if (!install(program, length))
        return;
    for (int round = 0; round < 50; round++) {
        struct seccomp_data call = {.nr = SYS_getpriority};
        for (size_t i = 0; i < COUNT_OF(call.args); i++)
            call.args[i] = (uint64_t)rand_r(&seed) << 33 | (uint64_t)rand_r(&seed);
        const __u64 *a = call.args;
        ck_assert_int_eq(-os_call(SYS_getpriority, a[0], a[1], a[2], a[3], a[4], a[5]),
                         bpf_run(program, length, &call) & LARGEST_ERRNO);
    }
}
END_TEST

static struct sock_filter no_tee[] = {LOAD_NUMBER, ANSWER_IF(SYS_tee, SECCOMP_RET_TRAP), ALLOW};
static const struct sock_fprog no_tee_filter = {COUNT_OF(no_tee), no_tee};

static void *note_filter(void *all_threads)
{
    sandbox_filters_end(sandbox_filters_begin(&no_tee_filter, all_threads), true);
    ck_assert(!sandbox_filters_allow(SYS_tee, none) && sandbox_filters_allow(SYS_read, none));
    return NULL;
}

static void *note_strict_mode(void *unused)
{
    sandbox_filters_end(sandbox_filters_begin(NULL, false), true);
    ck_assert(!sandbox_filters_allow_everywhere(SYS_mmap, none));
    return unused;
}

static void *may_tee(void *unused)
{
    return sandbox_filters_allow(SYS_tee, none) ? no_tee : unused;
}

static void *on_new_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, body, argument), 0);
    ck_assert_int_eq(pthread_join(thread, &argument), 0);
    return argument;
}

START_TEST(a_filter_binds_later_threads_and_earlier_ones_only_on_request)
{
    ck_assert(sandbox_filters_allow(SYS_tee, none));
    on_new_thread(note_filter, NULL);
    ck_assert(sandbox_filters_allow(SYS_tee, none));
    ck_assert(!sandbox_filters_allow_everywhere(SYS_tee, none));
    ck_assert_ptr_null(on_new_thread(may_tee, NULL));
    on_new_thread(note_filter, no_tee);
    ck_assert(!sandbox_filters_allow(SYS_tee, none));
}
END_TEST

START_TEST(strict_mode_binds_no_other_thread)
{
    on_new_thread(note_strict_mode, NULL);
    ck_assert_ptr_nonnull(on_new_thread(may_tee, NULL));
}
END_TEST

START_TEST(a_rejected_filter_binds_nobody)
{
    sandbox_filters_end(sandbox_filters_begin(&no_tee_filter, true), false);
    ck_assert(sandbox_filters_allow(SYS_tee, none));
    ck_assert_uint_eq(sandbox_filters_count(), 0);
}
END_TEST

START_TEST(a_repeated_filter_is_kept_once_and_too_many_are_admitted)
{
    for (int i = 0; i < 1000; i++)
        sandbox_filters_end(sandbox_filters_begin(&no_tee_filter, false), true);
    ck_assert(!sandbox_filters_overflowed());
    for (no_tee[1].k = 1000; no_tee[1].k < 1064; no_tee[1].k++)
        sandbox_filters_end(sandbox_filters_begin(&no_tee_filter, false), true);
    ck_assert(sandbox_filters_overflowed());
}
END_TEST

START_TEST(probing_finds_each_call_that_kills)
{
    struct sock_filter program[] = {LOAD_NUMBER, ANSWER_IF(SYS_tee, SECCOMP_RET_TRAP),
                                    ANSWER_IF(SYS_mincore, SECCOMP_RET_KILL_PROCESS),
                                    ANSWER_IF(SYS_getcwd, SECCOMP_RET_KILL_THREAD), ALLOW};
    if (!install(program, COUNT_OF(program)))
        return;
    ck_assert(sandbox_probe_allows(SYS_getcwd, none) && !sandbox_probe_allows(SYS_msync, none));
    sandbox_probe_run();
    ck_assert(!sandbox_probe_allows(SYS_tee, none) && !sandbox_probe_allows(SYS_mincore, none));
    ck_assert(!sandbox_probe_allows(SYS_getcwd, none) && !sandbox_probe_allows(SYS_ptrace, none));
    ck_assert(sandbox_probe_allows(SYS_msync, none) && sandbox_probe_allows(SYS_recvfrom, none));
    ck_assert(sandbox_probe_allows_vital(sandbox_probe_allows));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("sandbox");
    tcase_add_loop_test(tests, the_interpreter_agrees_with_the_kernel, 0, 60);
    tcase_add_test(tests, a_filter_binds_later_threads_and_earlier_ones_only_on_request);
    tcase_add_test(tests, strict_mode_binds_no_other_thread);
    tcase_add_test(tests, a_rejected_filter_binds_nobody);
    tcase_add_test(tests, a_repeated_filter_is_kept_once_and_too_many_are_admitted);
    tcase_add_test(tests, probing_finds_each_call_that_kills);
    Suite *suite = suite_create("sandbox");
    suite_add_tcase(suite, tests);
    return suite;
}
