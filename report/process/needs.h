/* Which libraries a program will load as it starts. */
#pragma once

#include <stdbool.h>

/* Whether libgc, or our stand-in for it, is among them. For a script, its interpreter counts. */
bool needs_libgc(const char *program);
