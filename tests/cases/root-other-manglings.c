/* The C library disguises saved pointers with a secret that it keeps somewhere else, as one that is
 * newer than ours may. If it does so in a wholly new way, the collector must reclaim nothing. */
#include "case.h"

static const uintptr_t secret = 0x9e3779b97f4a7c15;

static uintptr_t mangle(uintptr_t word)
{
    return getenv("MULTIPLIES") ? word * secret : (word ^ secret) << 17 | (word ^ secret) >> 47;
}

#ifdef PLUGIN
int _setjmp(uintptr_t *buffer);
int _setjmp(uintptr_t *buffer)
{
    buffer[6] = mangle((uintptr_t)__builtin_dwarf_cfa());
    return 0;
}
#else
static void run_with_plugin(void)
{
    const char *preloaded = getenv("LD_PRELOAD"), *self = program_invocation_name;
    char both[2 * PATH_MAX];
    snprintf(both, sizeof both, "%s %s.so", preloaded ? preloaded : "", self);
    REQUIRE(setenv("LD_PRELOAD", both, 1) == 0);
    REQUIRE(execl(self, self, "with plugin", NULL) == 0);
}

int main(int argc, UNUSED char **argv)
{
    if (argc == 1) {
        require_success(fork_child(run_with_plugin));
        REQUIRE(setenv("MULTIPLIES", "1", 1) == 0);
        run_with_plugin();
    }
    static volatile uintptr_t saved[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        saved[i] = mangle((uintptr_t)make_block(i));
    const uintptr_t secret_inverse = 0xf1de83e19937733d;
    const char *multiplies = getenv("MULTIPLIES");
    scrub();
    collect();
    leak(multiplies ? 8 * MB : 256 * MB);
    for (int i = 0; i < BLOCKS; i++) {
        uintptr_t word = saved[i];
        check_block(
            (void *)(multiplies ? word * secret_inverse : (word >> 17 | word << 47) ^ secret), i);
    }
}
#endif
