/* Every system call that the library makes, and what an unreadable filter does with each.
 * tests/kernel/run holds the list to the sources and to docs/sandboxes.md. */
#pragma once

#include "base/os.h"

/* Makes each call in a throwaway child, unless that has been done. Where no child can be made, the
 * next call tries again. Any thread may call it, in a signal handler too. */
void sandbox_probe_run(void);

/* Whether the call is in the base set, which we rely on without trying it. */
bool sandbox_probe_is_base(long number, const long arguments[6]);

/* Whether the child could make the call, or else, until it has run, whether it is a base call. */
bool sandbox_probe_allows(long number, const long arguments[6]);

/* Whether the gate allows every call that a cycle cannot do without. */
bool sandbox_probe_allows_vital(os_gate_fn *gate);
