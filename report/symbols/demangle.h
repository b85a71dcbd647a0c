/* Turns a linker's name into the programmer's. */
#pragma once

/* [clean-text], without a version or the compiler's suffixes, such as .constprop.0 and .cold. */
const char *demangle(const char *name);
