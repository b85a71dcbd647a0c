/* A runtime takes its timer on an alternate stack, since its coroutines have no room for a signal.
 */
#include "case.h"
#include <ucontext.h>

static void spin(void)
{
    __atomic_fetch_add(&threads_ready, 1, __ATOMIC_SEQ_CST);
    while (!threads_released)
        relax();
}

static void worker(void)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = map_anonymous(64 * KB), .ss_size = 64 * KB}, NULL) ==
            0);
    REQUIRE(sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK},
                      NULL) == 0);
    char *region = map_anonymous(2 * LARGEST_PAGE);
    ucontext_t home, coroutine;
    REQUIRE(mprotect(region, LARGEST_PAGE, PROT_NONE) == 0 && getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = region + LARGEST_PAGE, .ss_size = 512};
    coroutine.uc_link = &home;
    makecontext(&coroutine, spin, 0);
    REQUIRE(swapcontext(&home, &coroutine) == 0);
}

int main(void)
{
    start(worker);
    churn();
    finish();
}
