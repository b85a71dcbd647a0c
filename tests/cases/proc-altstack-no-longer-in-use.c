/* A thread removes its crash handler and reuses the alternate stack's memory. No handler of the
 * program would run there. */
#include "case.h"

static void worker(void)
{
    char *memory = map_anonymous(64 * KB);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 64 * KB}, NULL) == 0);
    memset(memory, 0x5A, 64 * KB);
    park();
    for (size_t i = 0; i < 64 * KB; i++)
        if (((volatile char *)memory)[i] != 0x5A)
            fail("the program's data was overwritten at offset %zu", i);
}

int main(void)
{
    start(worker);
    churn();
    finish();
}
