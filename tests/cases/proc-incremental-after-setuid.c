/* Incremental marking goes on after setuid, and leaves the process undumpable and with no new
 * descriptor. It ends once the program itself has asked to be undumpable. */
#include "cycles.h"
#include <stdbool.h>

static bool marks_incrementally(void)
{
    collect();
    const char *marking = statistics().marking;
    return marking && strcmp(marking, "incremental") == 0;
}

int main(int count, char **arguments)
{
    (void)count;
    restart_with("marking=incremental", arguments);
    start(hold_blocks);
    bool did = marks_incrementally();
    int lowest = dup(0);
    if (close(lowest) != 0 || setuid(65534) != 0 || prctl(PR_GET_DUMPABLE) != 0)
        skip("root");
    churn();
    REQUIRE(marks_incrementally() == did && prctl(PR_GET_DUMPABLE) == 0 && dup(0) == lowest);
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0 && !marks_incrementally());
    finish();
}
