#include "report/process/drop_box.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report/process/launch.h"
#include "report/support/memory.h"
#include "report/support/random.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void drop_box_remove(struct drop_box *box)
{
    if (box->path)
        nftw(box->outer_path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(box->path);
    free(box->outer_path);
}

void drop_box_die(struct drop_box *box, int error)
{
    drop_box_remove(box);
    message_die(STATUS_FAILED, "cannot make a folder in %s: %s; set TMPDIR to another place",
                launch_temporary_folder(), strerror(error));
}

struct drop_box drop_box_make(const char *word)
{
    struct drop_box box = {NULL, memory_format("%s/%s-XXXXXX", launch_temporary_folder(), word)};
    if (!mkdtemp(box.outer_path))
        drop_box_die(&box, errno);
    box.path = memory_format("%s/%08x%08x", box.outer_path, random_word(), random_word());
    if (mkdir(box.path, 0700) != 0 || chmod(box.path, 0733) != 0 ||
        chmod(box.outer_path, 0711) != 0)
        drop_box_die(&box, errno);
    return box;
}
