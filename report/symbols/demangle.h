/* Turns a linker's name, from C++ or Rust, into the programmer's. All results are [clean-text]. */
#pragma once

#include <stdbool.h>

/* Still mangled, but without a version or the compiler's suffixes, such as .constprop.0. */
const char *demangle_strip(const char *name);

/* Without those too, and without the hash that Rust changes from build to build. */
const char *demangle(const char *name);

/* Whether a mangled name ends in such a hash, of 16 digits and then E. */
bool demangle_has_hash(const char *name);

/* Rust's `a::b::h0123456789abcdef`, as a C++ demangler leaves it, in the form that demangle gives.
 * Older baselines and snapshots hold such names. Any other name stays as it is. */
const char *demangle_finish_rust(const char *name);

/* A long name without its template arguments and parameters, for where one line must do. */
const char *demangle_brief(const char *name);
