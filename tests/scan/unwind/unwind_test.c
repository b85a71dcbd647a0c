/* Walks real stacks, with the compiler's own return addresses as the reference.
 *
 * sanitizers: none, since the walks read other functions' frames. */
#include "base/arch.h"
#include "base/elf.h"
#include "base/os.h"
#include "scan/threads/parking.h"
#include "scan/unwind/cursor.h"
#include "scan/unwind/guard.h"
#include "tests/unit/suite.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_FRAMES = 256, STACK_BYTES = 64 << 10 };

struct frames {
    size_t count;
    uintptr_t pcs[MAX_FRAMES];
};

static struct frames expected, walked;
static bool ended_cleanly;
static ucontext_t context;
static _Alignas(16) char side_stack[STACK_BYTES], other_stack[STACK_BYTES];

#define EXPECT_CALLER() (expected.pcs[expected.count++] = (uintptr_t)__builtin_return_address(0))
#define NO_TAIL_CALL() hold_in_register(NULL)

static bool note_frame(void *argument, uintptr_t pc, uintptr_t sp)
{
    (void)sp;
    struct frames *frames = argument;
    frames->pcs[frames->count++] = pc;
    return frames->count < MAX_FRAMES;
}

static bool walk(const ucontext_t *from, bool by_signal)
{
    walked.count = 0;
    return unwind_walk(&(struct stopped_thread){.by_signal = by_signal, .context = from},
                       note_frame, &walked);
}

static void walk_requester(void *unused)
{
    (void)unused;
    ended_cleanly = walk(&context, false);
}

static NOINLINE void requester(void)
{
    EXPECT_CALLER();
    arch_call_on_stack(&context, side_stack + STACK_BYTES, walk_requester, NULL);
    NO_TAIL_CALL();
}

/* The expected frames were noted outermost first, and others may lie between them. */
static void assert_expected_frames_walked(void)
{
    size_t left = expected.count;
    for (size_t i = 0; i < walked.count && left; i++)
        left -= walked.pcs[i] == expected.pcs[left - 1];
    ck_assert_uint_gt(expected.count, 0);
    ck_assert_uint_eq(left, 0);
}

static NOINLINE void recurse(int depth, void (*innermost)(void))
{
    EXPECT_CALLER();
    depth ? recurse(depth - 1, innermost) : innermost();
    NO_TAIL_CALL();
}

static volatile size_t unknown_bytes = 1000;

static NOINLINE void with_variable_frame(void)
{
    EXPECT_CALLER();
    hold_in_register(__builtin_alloca(unknown_bytes));
    recurse(1, requester);
    NO_TAIL_CALL();
}

static NOINLINE void with_realigned_frame(void)
{
    EXPECT_CALLER();
    _Alignas(256) char aligned[256] = {0};
    hold_in_register(aligned);
    hold_in_register(__builtin_alloca(unknown_bytes));
    with_variable_frame();
    NO_TAIL_CALL();
}

START_TEST(walk_finds_every_caller_and_ends_cleanly)
{
    recurse(20, with_realigned_frame);
    ck_assert(ended_cleanly);
    assert_expected_frames_walked();
}
END_TEST

static void *walk_in_thread(void *unused)
{
    recurse(3, requester);
    return unused;
}

static void run_thread(void *(*body)(void *))
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, body, NULL), 0);
    pthread_join(thread, NULL);
}

START_TEST(walk_of_thread_ends_cleanly)
{
    run_thread(walk_in_thread);
    ck_assert(ended_cleanly);
    assert_expected_frames_walked();
}
END_TEST

static void walk_from_handler(int number, siginfo_t *info, void *interrupted)
{
    (void)info;
    if (number == SIGUSR1)
        raise(SIGUSR2);
    else
        ended_cleanly = walk(interrupted, true);
    NO_TAIL_CALL();
}

static void raise_first_signal(void)
{
    raise(SIGUSR1);
}

START_TEST(walk_crosses_signal_frame_and_alternate_stack)
{
    ck_assert_int_eq(sigaltstack(&(stack_t){other_stack, 0, STACK_BYTES}, NULL), 0);
    struct sigaction action = {.sa_sigaction = walk_from_handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    recurse(3, raise_first_signal);
    ck_assert(ended_cleanly);
    assert_expected_frames_walked();
}
END_TEST

static bool refuse_frame(void *calls, uintptr_t pc, uintptr_t sp)
{
    (void)pc, (void)sp;
    ++*(int *)calls;
    return false;
}

START_TEST(walk_stops_when_told)
{
    int calls = 0;
    getcontext(&context);
    ck_assert(!unwind_walk(&(struct stopped_thread){.context = &context}, refuse_frame, &calls));
    ck_assert_int_eq(calls, 1);
}
END_TEST

static int lowest_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    return fd;
}

START_TEST(walk_opens_no_descriptor_and_keeps_errno)
{
    int before = lowest_descriptor();
    errno = EDOM;
    requester();
    int error = errno;
    ck_assert(ended_cleanly);
    ck_assert_int_eq(error, EDOM);
    ck_assert_int_eq(lowest_descriptor(), before);
}
END_TEST

static void ask_for_mask(void *mask)
{
    unw_context_t own;
    unw_cursor_t cursor;
    unw_getcontext(&own);
    unw_init_local(&cursor, &own);
    *(uint64_t *)mask = os_swap_signal_mask(UINT64_MAX);
}

START_TEST(libunwind_leaves_the_stop_signal_blocked)
{
    uint64_t mask = 0;
    ck_assert(unwind_guard_run(ask_for_mask, &mask) && mask >> (STOP_SIGNAL - 1) & 1);
}
END_TEST

START_TEST(walk_neither_allocates_nor_probes_with_mincore)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    /* An emulator has no filters. */
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(code), code});
    size_t before = mallinfo2().uordblks;
    requester();
    size_t after = mallinfo2().uordblks;
    ck_assert(ended_cleanly && after == before);
}
END_TEST

START_TEST(program_can_still_use_libunwind)
{
    requester();
    void *pcs[MAX_FRAMES];
    int count = unw_backtrace(pcs, MAX_FRAMES);
    ck_assert_int_ge(count, 3);
    /* On AArch64 it steps back into the call. */
    ck_assert_uint_le((uintptr_t)__builtin_return_address(0) - (uintptr_t)pcs[1], 1);
}
END_TEST

static sem_t parked, released;

static void park(int unused)
{
    (void)unused;
    sem_post(&parked);
    sem_wait(&released);
}

static int park_under_loader_lock(struct dl_phdr_info *object, size_t bytes, void *unused)
{
    (void)object, (void)bytes, (void)unused;
    park(0);
    return 1;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(park_under_loader_lock, NULL);
    return unused;
}

START_TEST(walk_does_not_need_loader_lock)
{
    pthread_t holder;
    pthread_create(&holder, NULL, hold_loader_lock, NULL);
    sem_wait(&parked);
    recurse(2, requester);
    ck_assert(ended_cleanly);
}
END_TEST

static THREAD_LOCAL bool parks_under_mutexes;

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static __typeof__(&pthread_mutex_unlock) next;
    if (!next)
        next = (__typeof__(next))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    if (parks_under_mutexes)
        park(0);
    return next(mutex);
}

static void *use_libunwind_for_ever(void *unused)
{
    parks_under_mutexes = true;
    for (;;) {
        unw_proc_info_t info;
        unw_context_t own;
        unw_cursor_t cursor;
        unw_getcontext(&own);
        unw_init_local(&cursor, &own);
        while (unw_step(&cursor) > 0)
            unw_get_proc_info(&cursor, &info);
        unw_flush_cache(unw_local_addr_space, 0, 0);
    }
    return unused;
}

START_TEST(rules_never_wait_for_thread_stopped_in_libunwind)
{
    pthread_t user;
    pthread_create(&user, NULL, use_libunwind_for_ever, NULL);
    int learned = 0;
    for (uintptr_t i = 0; i < 300; i++) {
        sem_wait(&parked);
        uintptr_t address = (uintptr_t)recurse + i;
        learned += unwind_rules_find(modules_at(address), address) != NULL;
        sem_post(&released);
    }
    ck_assert(learned > 0 && learned < 300);
}
END_TEST

static char *map_between_guards(size_t bytes)
{
    char *memory = mmap(NULL, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(memory + bytes, bytes, PROT_READ | PROT_WRITE), 0);
    return memory + bytes;
}

START_TEST(garbage_frames_end_the_walk)
{
    recurse(2, with_realigned_frame);
    struct frames real = walked;
    uintptr_t *stack = (uintptr_t *)map_between_guards(STACK_BYTES);
    size_t words = STACK_BYTES / sizeof *stack, steps = 0;
    srandom(1);
    for (int round = 0; round < 300; round++) {
        for (size_t i = 0; i < words; i++) {
            const uintptr_t kinds[] = {real.pcs[(size_t)random() % real.count],
                                       (uintptr_t)stack + (uintptr_t)random() % (2 * STACK_BYTES),
                                       (uintptr_t)qsort + (uintptr_t)random() % STACK_BYTES,
                                       (uintptr_t)random() << 17};
            stack[i] = kinds[(size_t)random() % COUNT_OF(kinds)];
        }
        memcpy(&context, stack, sizeof context);
        *(uintptr_t *)((char *)&context + UNWIND_PC_OFFSET) = real.pcs[(size_t)round % real.count];
        *(uintptr_t **)((char *)&context + UNWIND_SP_OFFSET) = stack + words - 1 - round;
        walk(&context, round % 2);
        steps += walked.count - 1;
    }
    ck_assert_uint_gt(steps, 100);
}
END_TEST

/* This program unwinds through none of libm, so its unwind data can be damaged in place. */
START_TEST(damaged_unwind_data_gives_unknown_rules)
{
    uintptr_t code = (uintptr_t)dlsym(dlopen("libm.so.6", RTLD_NOW), "nextafter");
    const struct module *module = modules_at(code);
    ck_assert_ptr_nonnull(module);
    struct range data = {0};
    struct elf_object object;
    ck_assert(elf_object_at(code, &object));
    for (size_t i = 0; i < object.segment_count; i++) {
        uintptr_t start = module->identity.bias + object.segments[i].p_vaddr;
        struct range segment = {start, start + object.segments[i].p_memsz};
        if (object.segments[i].p_type == PT_LOAD && range_holds(segment, module->unwind_index))
            data = (struct range){module->unwind_index, segment.end};
    }
    if (!data.start)
        abort();
    uintptr_t page = align_down(data.start, os_page_bytes());
    ck_assert_int_eq(mprotect((void *)page, data.end - page, PROT_READ | PROT_WRITE | PROT_EXEC),
                     0);

    static char sound[MIB];
    memcpy(sound, (void *)data.start, range_bytes(data));
    size_t known = 0, unknown = 0;
    srandom(2);
    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < range_bytes(data) / 40; i++)
            *(char *)(data.start + (size_t)random() % range_bytes(data)) = (char)random();
        for (int i = 0; i < 200; i++) {
            uintptr_t address = module->identity.range.start +
                                (size_t)random() % (data.start - module->identity.range.start);
            ++*(unwind_rules_find(module, address)->base == UNWIND_UNKNOWN ? &unknown : &known);
        }
        memcpy((void *)data.start, sound, range_bytes(data));
    }
    ck_assert_uint_gt(known, 1000);
    ck_assert_uint_gt(unknown, 1000);
}
END_TEST

START_TEST(module_outlives_dlclose)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    uintptr_t code = (uintptr_t)dlsym(library, "ns_get16");
    const struct module *module = modules_at(code);
    ck_assert(module && module_is_loaded(module));
    dlclose(library);
    ck_assert(!module_is_loaded(module));
    ck_assert_ptr_nonnull(strstr(module->path, "/libresolv.so.2"));
    ck_assert_uint_eq(module->identity.build_id_bytes, 20);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("unwind");
    tcase_add_test(tests, walk_finds_every_caller_and_ends_cleanly);
    tcase_add_test(tests, walk_of_thread_ends_cleanly);
    tcase_add_test(tests, walk_crosses_signal_frame_and_alternate_stack);
    tcase_add_test(tests, walk_stops_when_told);
    tcase_add_test(tests, walk_opens_no_descriptor_and_keeps_errno);
    tcase_add_test(tests, libunwind_leaves_the_stop_signal_blocked);
    tcase_add_test(tests, walk_neither_allocates_nor_probes_with_mincore);
    tcase_add_test(tests, program_can_still_use_libunwind);
    tcase_add_test(tests, walk_does_not_need_loader_lock);
    tcase_add_test(tests, rules_never_wait_for_thread_stopped_in_libunwind);
    tcase_add_test(tests, garbage_frames_end_the_walk);
    tcase_add_test(tests, damaged_unwind_data_gives_unknown_rules);
    tcase_add_test(tests, module_outlives_dlclose);
    Suite *suite = suite_create("unwind");
    suite_add_tcase(suite, tests);
    return suite;
}
