/* Keeping the programs that a checked process starts under the check, and telling the command how
 * they end. The rules of inspect/check_events.h hold here too. */
#pragma once

#include "base/bits.h"

typedef char *const *string_list;

/* 0 if the environment has all that a program needs in order to be checked. */
size_t check_children_room(string_list environment);
string_list check_children_restore(string_list environment, void *room);

/* The environment with what it lacks put back. That lasts until the calling function returns: it is
 * on the stack, since the child of a vfork may not allocate. */
#define CHECK_CHILDREN_ENVIRONMENT(environment) \
    ({ \
        size_t room_bytes = check_children_room(environment); \
        room_bytes ? check_children_restore(environment, __builtin_alloca(room_bytes)) \
                   : (environment); \
    })

/* A child that never loads the library would otherwise go unmentioned. */
void check_children_note_spawn(int pid, const char *path);
void check_children_note_end(int pid, int wait_status);
