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

const struct frame *frame_intern(const struct frame *frame);
const struct stack *stack_intern(const struct frame *const *frames, size_t count);

/* The function, or else the module and offset. */
const char *frame_name(const struct frame *frame);

/* "file:line", or else the module and offset. */
const char *frame_place(const struct frame *frame);

/* Whether the frame is in the C or C++ runtime, whose insides vary between machines. */
bool frame_in_runtime(const struct frame *frame);
bool stack_is_runtime_module(const char *path);

/* The same, or in a header of the C++ library. */
bool frame_is_standard(const struct frame *frame);

/* Whether a function is one of libc's that call main or a thread's function. */
bool stack_is_start_up(const char *function);

/* The number of frames up to and including main, or else short of libc's start-up code. */
size_t stack_depth_to_main(const struct stack *stack);

/* One line: the first frames outside the runtime, enough to see past a wrapper. */
const char *stack_summary(const struct stack *stack);
