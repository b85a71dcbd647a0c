/* Another process keeps filling and truncating memory that this one has mapped, and a filter denies
 * the call that copies memory without faulting. /proc/self/mem is closed to it, and some of the
 * mappings are private or protected. */
#include "filter.h"

static int shared_file;

static void truncate_for_ever(void)
{
    static char contents[MB];
    REQUIRE(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    for (;;)
        REQUIRE(pwrite(shared_file, contents, MB, 0) == MB && ftruncate(shared_file, 0) == 0);
}

int main(void)
{
    REQUIRE((shared_file = memfd_create("flux", 0)) >= 0);
    for (int i = 0; i < 16; i++)
        REQUIRE(mmap(NULL, MB, i % 4 ? PROT_READ | PROT_WRITE : PROT_NONE,
                     i % 3 ? MAP_SHARED : MAP_PRIVATE, shared_file, 0) != MAP_FAILED);
    deny((int[]){SYS_process_vm_readv}, 1);
    REQUIRE((geteuid() != 0 || setuid(65534) == 0) && prctl(PR_SET_DUMPABLE, 0) == 0);
    start(hold_blocks);
    pid_t truncator = fork_child(truncate_for_ever);
    for (int i = 0; i < 60; i++) {
        collect();
        leak(MB);
    }
    finish();
    REQUIRE(kill(truncator, SIGKILL) == 0);
}
