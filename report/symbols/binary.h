/*
 * One executable or library on disk, with its separate debug file if there is one. Addresses are
 * those of the file, before the load bias. A binary stays open until exit.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "report/symbols/stack.h"

enum { BINARY_MAX_INLINE_DEPTH = 64 };

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_VARIABLE, SYMBOL_THREAD_LOCAL, SYMBOL_KIND_COUNT };

struct symbol {
    uint64_t start;
    uint64_t bytes;
    const char *name; /* [clean-text], demangled */
    const char *linkage_name;
};

/* Searched for debug files before /usr/lib/debug. Call it before opening anything. */
void binary_set_debug_folder(const char *folder);

/* Opens `file`, a copy of what the process knew as `path`. Null unless it is an ELF file with the
 * given build id (hex, empty for none): a rebuilt program must not lend its names to the old one.
 */
struct binary *binary_open(const char *file, const char *path, const char *build_id);

/* Opens the debug file that is stored under a build id, or returns null. */
struct binary *binary_open_by_build_id(const char *build_id);

bool binary_find_symbol(struct binary *binary, enum symbol_kind kind, uint64_t address,
                        struct symbol *found);

/* Sets the names, compiler, file and line of the frames at an address, innermost inlined one first.
 * Returns their number, which is at least 1. */
size_t binary_find_frames(struct binary *binary, uint64_t address,
                          struct frame frames[BINARY_MAX_INLINE_DEPTH]);
