/* What the stop signal's handler owes to the call that it interrupted. */
#pragma once

#include <ucontext.h>

/* For stop_hooks.interrupted. It may change the context, and keeps errno. */
void calls_interrupted(ucontext_t *context);
