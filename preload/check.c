/* The calls by which a test runner, and the library for descriptors, tell a check what goes on. */
#include "inspect/check_events.h"
#include "inspect/descriptors/descriptors.h"
#include "inspect/open_files.h"
#include "inspect/test_marks.h"
#include "runtime/runtime.h"

#pragma GCC visibility push(default)
#include <tracegc/listener.h>
#pragma GCC visibility pop

void tracegc_mark_test(const char *name)
{
    if (runtime_collector())
        test_marks_set(name);
}

void __tracegc_note_descriptor(int fd)
{
    if (fd >= 0 && runtime_collector() && check_events_are_wanted() && runtime_is_own_process())
        open_files_note(fd);
}
