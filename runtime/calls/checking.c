#include "runtime/calls/checking.h"

#include "inspect/check_children.h"
#include "inspect/check_events.h"
#include "runtime/check.h"

#include <sys/wait.h>

long checking_execute(struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    long *a = &call->arguments[call->number == SYS_execveat];
    struct exec_arguments passed = {(const char *)a[0], {(string_list)a[1], (string_list)a[2]}};
    check_before_exec(&passed);
    a[2] = (long)CHECK_CHILDREN_ENVIRONMENT(passed.lists[1]);
    return effects_make(call, attempt, from_libc);
}

/* The report names the signal that ended a child, even if its parent does not ask. */
long checking_wait(struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    if (!check_events_are_wanted())
        return effects_make(call, attempt, from_libc);
    int own_status = 0;
    siginfo_t own_info = {0};
    bool by_id = call->number == SYS_waitid;
    struct system_call telling = *call;
    long *answer = &telling.arguments[by_id ? 2 : 1];
    if (!*answer)
        *answer = by_id ? (long)&own_info : (long)&own_status;
    long result = effects_make(&telling, attempt, from_libc);
    const siginfo_t *info = (const siginfo_t *)*answer;
    if (!by_id && result > 0)
        check_children_note_end((int)result, *(const int *)*answer);
    else if (by_id && result == 0 && info->si_code == CLD_EXITED)
        check_children_note_end(info->si_pid, W_EXITCODE(info->si_status, 0));
    else if (by_id && result == 0 && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
        check_children_note_end(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}
