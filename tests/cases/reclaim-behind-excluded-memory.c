/* Pointers in memory that is excluded, by the option or by the call, keep nothing. */
#include "cycles.h"

static void fill(slot *slots)
{
    for (int i = 0; i < 256; i++)
        slots[i] = written_block(MB);
}

int main(int count, char **arguments)
{
    (void)count;
    restart_with("exclude=/nowhere, /memfd:case ", arguments);
    fill(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, scratch_file(PAGE), 0));

    __typeof__(&tracegc_exclude) exclude =
        (__typeof__(exclude))dlsym(RTLD_DEFAULT, "tracegc_exclude");
    __typeof__(exclude) unexclude = (__typeof__(exclude))dlsym(RTLD_DEFAULT, "tracegc_unexclude");
    char *region = map_anonymous(2 * PAGE);
    REQUIRE(!exclude || exclude(region, PAGE) == 0);
    make_blocks((slot *)(region + PAGE), BLOCKS);
    fill((slot *)region);

    memset(region, 0, PAGE);
    REQUIRE(!exclude || unexclude(region, PAGE) == 0);
    REQUIRE(!exclude || unexclude(region, PAGE) == -1);
    make_blocks((slot *)region, BLOCKS);
    churn();
    check_blocks((slot *)region, BLOCKS);
    check_blocks((slot *)(region + PAGE), BLOCKS);
}
