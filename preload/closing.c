/* Many programs close stderr as they exit, to learn of a failed write. If the options ask for
 * closing lines, those go through a copy of it. */
#include "base/print.h"
#include "runtime/instance.h"
#include "runtime/next.h"

#include <stdio.h>

EXPORT int fclose(FILE *stream)
{
    const struct options *options = &instance.options;
    if (stream == stderr && (options->stats || options->leaks || options->mode == MODE_AUDIT))
        print_keep_standard_error();
    return NEXT(fclose)(stream);
}
