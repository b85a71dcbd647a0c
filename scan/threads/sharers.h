/* Other processes that run in our memory, from clone(CLONE_VM). No stop reaches them, so the roots
 * cannot be known while one exists. A vfork child is not among them: the stop waits for its parent.
 */
#pragma once

#include "base/bits.h"

/* With cycles excluded. A pid of 0 stands for one that cannot be named, and so never ends. */
void sharers_add(int pid);

bool sharers_exist(void);
