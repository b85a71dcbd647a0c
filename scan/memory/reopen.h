/* Opening the file behind a mapping, where the program cannot notice. */
#pragma once

#include "scan/memory/mappings.h"

/* A descriptor for reading, or a negative error. The tid is a stopped thread's, or 0. */
long reopen_file(int stopped_tid, const struct mapping *mapping);
