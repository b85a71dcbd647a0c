/* A stopped thread's frames, and which of them each word of its stack and registers belongs to.
 *
 * A function must save a preserved register before it uses it. So the value that one frame saved,
 * or that is in the register now, belongs to the next frame outwards that saves that register. */
#pragma once

#include "scan/unwind/cursor.h"

struct frame {
    uintptr_t sp, end;
    uintptr_t return_address; /* into the frame's function */
    size_t depth;             /* from 1, counting none of the library's own */
};

struct held_register {
    uintptr_t saved_at; /* 0 if it is still in the register */
    uintptr_t value;
    size_t frame; /* an index */
};

/* All zero is empty. */
struct frames {
    ARRAY_OF(struct frame) list; /* innermost first */
    ARRAY_OF(struct held_register) registers;
};

/* Replaces the contents, with as many frames as can be found. */
void frames_load(struct frames *frames, const struct stopped_thread *thread);
void frames_release(struct frames *frames);

/* NULL for a word that is in no frame. */
const struct frame *frames_holder_of_word(const struct frames *frames, uintptr_t address);
const struct frame *frames_holder_of_register(const struct frames *frames, struct range block);

/* The thread as it was when the program called into libc or the library. */
struct program_state {
    uintptr_t pc, sp; /* pc is 0 if no frame of the program's was found */
    uintptr_t registers[COUNT_OF(unwind_preserved)];
};

/* With `passed`, it visits each value that the frames on the way hold in a preserved register. */
struct program_state frames_program_state(const struct stopped_thread *thread,
                                          void (*passed)(uintptr_t value));

/* libc, or the library itself. */
bool frames_is_runtime(const struct module *module);
bool frames_in_system_call(const struct stopped_thread *thread);
