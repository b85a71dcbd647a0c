/* A user-mode emulator such as qemu-user shares our process. /proc then lists its threads, which
 * answer no signal, and its memory. Only a few files under /proc/self describe the guest. */
#pragma once

#include <stdbool.h>

bool emulator_is_present(void);
