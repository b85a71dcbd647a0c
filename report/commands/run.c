#include <errno.h>
#include <unistd.h>

#include "report/commands/commands.h"
#include "report/process/launch.h"
#include "report/process/pools.h"

/* The program takes our place, so its descriptors, signals and status need no passing on. */
int command_run(const struct request *request)
{
    char **program = request->operands;
    launch_prepare(request->library_settings);
    if (request->given & FLAG(UNPOOL))
        pools_switch_off();
    const char *obstacle = launch_obstacle(program[0]);
    if (obstacle)
        message_note("%s %s, so it runs without the collector", program[0], obstacle);
    execvp(program[0], program);
    return (int)launch_report_failure(program[0], errno);
}
