/* For cases that run under a seccomp filter. */
#pragma once

#include "case.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

#define LOAD_FIELD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(verdict) BPF_STMT(BPF_RET, verdict)

/* Answers the listed calls with one verdict, and all others with another. */
NOINLINE static struct sock_fprog *make_filter(const int *calls, int count, uint32_t listed,
                                               uint32_t others)
{
    static struct sock_filter rules[128] = {LOAD_FIELD(nr)};
    static struct sock_fprog filter = {0, rules};
    REQUIRE(count + 3 <= COUNT(rules));
    for (int i = 0; i < count; i++)
        rules[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i], count - i, 0);
    rules[count + 1] = (struct sock_filter)ANSWER(others);
    rules[count + 2] = (struct sock_filter)ANSWER(listed);
    filter.len = count + 3;
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return &filter;
}

/* Calls that a collector might like, and that few programs need. */
NOINLINE static struct sock_fprog *punish_unusual_calls(uint32_t verdict)
{
    static const int calls[] = {SYS_ptrace,     SYS_userfaultfd, SYS_process_vm_readv,
                                SYS_pidfd_open, SYS_pidfd_getfd, SYS_close_range,
                                SYS_mincore,    SYS_msync,       SYS_statx,
                                SYS_sysinfo,    SYS_unshare,     SYS_membarrier,
                                SYS_kcmp,       SYS_tee,         SYS_perf_event_open};
    return make_filter(calls, COUNT(calls), verdict, SECCOMP_RET_ALLOW);
}

static inline void install_filter(const struct sock_fprog *filter)
{
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) != 0)
        skip("seccomp");
}

/* With the bare instruction, as Go and parts of Rust do. */
static inline long bare_call(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
    register long fourth __asm__("r10") = d, fifth __asm__("r8") = 0, sixth __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = 0,
                     x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

static inline void install_filter_unseen(const struct sock_fprog *filter)
{
    if (bare_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)filter, 0) != 0)
        skip("seccomp");
}

static inline void deny(const int *calls, int count)
{
    install_filter(make_filter(calls, count, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW));
}
