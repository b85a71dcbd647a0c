/* A crash handler stays installed, also for SIGTERM, after a thread has unmapped its stack. */
#include "case.h"

static void worker(void)
{
    void *memory = map_anonymous(64 * KB);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 64 * KB}, NULL) == 0);
    REQUIRE(munmap(memory, 64 * KB) == 0);
    hold_blocks();
}

int main(void)
{
    struct sigaction action = {.sa_handler = _exit, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaction(SIGABRT, &action, NULL) == 0 && sigaction(SIGTERM, &action, NULL) == 0);
    start(worker);
    churn();
    finish();
}
