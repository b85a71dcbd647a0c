/* The decoder against a real disassembler, and on bytes that are no code. */
#include "scan/code/walk.h"
#include "tests/unit/suite.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
/* libc has every kind of vector instruction that a compiler uses. */
START_TEST(each_instruction_of_libc_is_as_long_as_objdump_says)
{
    Dl_info libc;
    ck_assert(dladdr((void *)dlinfo, &libc) && setenv("OBJECT", libc.dli_fname, 1) == 0);
    FILE *listing = popen("objdump -d -j .text --insn-width=16 \"$OBJECT\" | cut -s -f 2", "r");
    size_t count = 0;
    for (char line[128]; fgets(line, sizeof line, listing); count++) {
        uint8_t code[CODE_LONGEST_BYTES] = {0};
        size_t bytes = 0;
        for (char *at = line; *at > ' '; at += 3)
            code[bytes++] = (uint8_t)strtoul(at, NULL, 16);
        struct instruction instruction;
        code_decode(code, 0, false, &instruction);
        /* objdump joins fwait to the instruction after it. */
        if (instruction.bytes != bytes && code[0] != 0x9b)
            ck_abort_msg("%zu bytes for %s", instruction.bytes, line);
    }
    ck_assert_int_eq(pclose(listing), 0);
    ck_assert_uint_gt(count, 100000);
}
END_TEST
#endif

#ifdef __aarch64__
/* Each is a function of one number, so the CPU says what the walk must find. */
extern uint64_t (*const calculations[])(uint64_t);
__asm__(".macro calculation lines:vararg\n"
        ".text; 1: .irp line, \\lines; \\line; .endr; ret\n"
        ".data; .quad 1b\n"
        ".endm\n"
        ".data; .balign 8; calculations:\n"
        "calculation \"and w0, w0, 0xff\"\n"
        "calculation \"and x0, x0, 0xffffffff\"\n"
        "calculation \"and x0, x0, -16\"\n"
        "calculation \"ands x0, x0, 0x3333333333333333\"\n"
        "calculation \"orr x0, x0, 0xff00ff00ff00ff00\"\n"
        "calculation \"eor w0, w0, 0xc0000003\"\n"
        "calculation \"mov x0, 0x5555555555555555\"\n"
        "calculation \"mov x0, -33800\", \"movk x0, 0xe828, lsl 16\"\n"
        "calculation \"mvn x0, x0\"\n"
        "calculation \"neg x0, x0, lsl 3\"\n"
        "calculation \"sbfiz x0, x0, 3, 32\"\n"
        "calculation \"add x0, x0, w0, sxtw 2\"\n"
        "calculation \"smsubl x0, w0, w0, x0\"\n"
        ".quad 0; .text");

static void ignore_step(struct walk *walk, const struct step *step, uintptr_t pc)
{
    (void)walk, (void)step, (void)pc;
}

START_TEST(walk_calculates_as_the_cpu_does)
{
    const uint64_t argument = 0x123456789abcdef7;
    for (size_t i = 0; calculations[i]; i++) {
        struct walk walk = {.most_visits = 1, .budget = 8, .visit = ignore_step};
        walk.registers[0] = sum_of_number(argument);
        walk_from(&walk, (uintptr_t)calculations[i]);
        ck_assert_msg(sum_is_number(&walk.registers[0]) &&
                          walk.registers[0].constant == calculations[i](argument),
                      "calculation %zu", i);
    }
}
END_TEST
#endif

static size_t steps_seen;

static void check_step(struct walk *walk, const struct step *step, uintptr_t pc)
{
    (void)walk, (void)pc;
    bool moves = step->kind == STEP_LOAD || step->kind == STEP_STORE;
    size_t registers = moves ? CODE_FIRST_VECTOR + CODE_VECTORS : CODE_REGISTERS;
    bool is_vector = (step->kind == STEP_LOAD ? step->to : step->b) >= CODE_FIRST_VECTOR;
    if (step->to >= registers || step->a >= CODE_REGISTERS || step->b >= registers ||
        step->bytes > (moves && is_vector ? CODE_VECTOR_BYTES : sizeof(uint64_t)))
        ck_abort_msg("a step of kind %d is out of bounds", step->kind);
    steps_seen++;
}

START_TEST(walk_through_random_bytes_stays_in_bounds)
{
    static uint8_t code[64 << 10];
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof code; i++)
        code[i] = (uint8_t)(rand_r(&seed) >> 8);
    for (size_t at = 0; at < sizeof code - 4096; at += 4) {
        struct walk walk = {.most_visits = 2, .budget = 20, .visit = check_step};
        walk_from(&walk, (uintptr_t)code + at);
    }
    ck_assert_uint_gt(steps_seen, sizeof code / 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decode");
    TCase *tests = tcase_create("decode");
    tcase_set_timeout(tests, 120);
#ifdef __x86_64__
    tcase_add_test(tests, each_instruction_of_libc_is_as_long_as_objdump_says);
#else
    tcase_add_test(tests, walk_calculates_as_the_cpu_does);
#endif
    tcase_add_test(tests, walk_through_random_bytes_stays_in_bounds);
    suite_add_tcase(suite, tests);
    return suite;
}
