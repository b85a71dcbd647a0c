#include "scan/threads/sharers.h"

#include "base/os.h"

/* The owner's pid is in the high half, so that the child of a fork starts with none. */
static _Atomic uint64_t sharers[64];
static _Atomic int owner_of_unnamed;

static bool is_stale(uint64_t sharer)
{
    return !sharer || (int)(sharer >> 32) != os_pid() ||
           os_call(SYS_tgkill, (int)sharer, (int)sharer, 0) == -ESRCH;
}

void sharers_add(int pid)
{
    uint64_t sharer = (uint64_t)os_pid() << 32 | (uint32_t)pid;
    for (size_t i = 0; pid && i < COUNT_OF(sharers); i++) {
        uint64_t old = atomic_load(&sharers[i]);
        if (is_stale(old) && atomic_compare_exchange_strong(&sharers[i], &old, sharer))
            return;
    }
    atomic_store(&owner_of_unnamed, os_pid());
}

bool sharers_exist(void)
{
    for (size_t i = 0; i < COUNT_OF(sharers); i++) {
        uint64_t sharer = atomic_load(&sharers[i]);
        if (!is_stale(sharer))
            return true;
        if (sharer)
            atomic_compare_exchange_strong(&sharers[i], &sharer, 0);
    }
    int owner = atomic_load(&owner_of_unnamed);
    return owner && owner == os_pid();
}
