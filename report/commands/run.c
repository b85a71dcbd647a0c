#include <errno.h>
#include <unistd.h>

#include "report/commands/commands.h"
#include "report/process/launch.h"
#include "report/process/needs.h"
#include "report/process/pools.h"

/* The program takes our place, so its descriptors, signals and status need no passing on. */
int command_run(const struct request *request)
{
    char **program = request->operands;
    const char *obstacle = launch_obstacle(program[0]);
    if (!obstacle && needs_libgc(program[0]))
        launch_prepare_for_libgc(request->library_settings);
    else
        launch_prepare(request->library_settings);
    if (request->given & FLAG(UNPOOL))
        pools_switch_off();
    if (obstacle)
        message_note("%s %s, so it runs without the collector", program[0], obstacle);
    execvp(program[0], program);
    return (int)launch_report_failure(program[0], errno);
}
