/* A device's memory is no root, until the program adds it. Any node of /dev/zero's will do. */
#include "cycles.h"
#include "mounts.h"
#include <sys/sysmacros.h>

int main(void)
{
    mount_privately("none", "/dev", "tmpfs", 0);
    int fd =
        mknod("/dev/card", S_IFCHR | 0600, makedev(1, 5)) == 0 ? open("/dev/card", O_RDWR) : -1;
    if (fd < 0)
        skip("the right to make a device");
    slot *memory = mmap(NULL, LARGEST_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    __typeof__(&tracegc_add_roots) add = (__typeof__(add))dlsym(RTLD_DEFAULT, "tracegc_add_roots");
    REQUIRE(memory != MAP_FAILED && (!add || add((void *)memory, LARGEST_PAGE) == 0));
    make_blocks(memory, BLOCKS);
    churn();
    check_blocks(memory, BLOCKS);
}
