/* An interpreter for the part of classic BPF that seccomp accepts. */
#pragma once

#include "base/bits.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/* The filter's verdict on the call. It is safe on any program: one that the kernel would reject
 * gives SECCOMP_RET_KILL_THREAD when it reaches the fault. */
uint32_t bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call);
