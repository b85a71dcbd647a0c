/* glibc's allocator, for when ours cannot serve: under a seccomp filter that forbids mmap but
 * allows brk, and in a signal handler that interrupted a slow path. Its blocks are foreign to us:
 * they are roots, and are never reclaimed. */
#pragma once

#include "scan/sandbox/bpf.h"

/* Before the filter goes in: lets glibc's allocator make the calls that it makes only once. */
void confined_prepare(const struct sock_fprog *filter);

bool confined_to_brk(void);
void *confined_allocate(size_t bytes, size_t alignment, bool zeroed);
