/* The program sets libunwind up before the first cycle. Version 1.8 then remembers the way to the
 * loader's lock, which one thread holds here while it is stopped. */
#include "case.h"
#include <link.h>

static int hold_under_lock(UNUSED struct dl_phdr_info *object, UNUSED size_t bytes,
                           UNUSED void *unused)
{
    hold_blocks();
    return 1;
}

static void worker(void)
{
    dl_iterate_phdr(hold_under_lock, NULL);
}

int main(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW), *frames[8];
    if (!library)
        skip("libunwind");
    REQUIRE(((int (*)(void **, int))dlsym(library, "unw_backtrace"))(frames, COUNT(frames)) > 0);
    start(worker);
    churn();
    finish();
}
