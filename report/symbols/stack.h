/*
 * Call stacks in terms of source code. Frames and stacks that read the same are the same pointer,
 * whichever process they came from, and last until exit. Every string is [clean-text], empty when
 * unknown.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct frame {
    const char *function;
    const char *linkage_name; /* the linker's name for it, less any suffix */
    const char *bare_name;    /* as the source has it, without its scope */
    const char *compiler;     /* with the flags that it recorded */
    const char *file;
    const char *module;
    const char *build_id;
    uint64_t offset; /* of the call, as an address in the module's file */
    uint32_t line;
    bool inlined;       /* into the next frame */
    bool in_executable; /* rather than in a library */
};

struct stack {
    size_t count;
    const struct frame *frames[]; /* innermost first */
};

/* A frame of which nothing is known. */
struct frame frame_blank(void);

const struct frame *frame_intern(const struct frame *frame);
const struct stack *stack_intern(const struct frame *const *frames, size_t count);

/* The function, or else the module and offset. */
const char *frame_name(const struct frame *frame);

/* "file:line", or else the module and offset. */
const char *frame_place(const struct frame *frame);

/* The module's path with links followed, as the kernel and Valgrind know it. */
const char *frame_module_file(const struct frame *frame);

/* Whether the frame is in the C or C++ runtime, whose insides vary between machines. */
bool frame_in_runtime(const struct frame *frame);
bool stack_is_runtime_module(const char *path);

/* The same, or in the standard library of C++ or Rust. */
bool frame_is_standard(const struct frame *frame);

/* Whether a function is one of libc's that call main or a thread's function. */
bool stack_is_start_up(const char *function);

/* The number of frames up to and including main, or else short of libc's start-up code. */
size_t stack_depth_to_main(const struct stack *stack);

/* The index of the first frame outside the standard libraries, or 0 if there is none. */
size_t stack_first_own_frame(const struct stack *stack);

/* One line: the first frames outside the runtime, enough to see past a wrapper. */
const char *stack_summary(const struct stack *stack);
