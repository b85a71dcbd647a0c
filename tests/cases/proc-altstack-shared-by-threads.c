/* Every thread names the same alternate stack for a crash handler, which at most one of them will
 * ever run. */
#include "case.h"

static char crash_stack[64 * KB];

static void worker(void)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = crash_stack, .ss_size = sizeof crash_stack}, NULL) ==
            0);
    hold_blocks();
}

int main(void)
{
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK},
                      NULL) == 0);
    for (int i = 0; i < 8; i++)
        start(worker);
    churn();
    finish();
}
