/* For test runners: telling `tracegc check` which test is running. */
#ifndef TRACEGC_LISTENER_H
#define TRACEGC_LISTENER_H

#include <dlfcn.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What any thread allocates from now on counts for the test of this name, of which 243 bytes are
 * kept. NULL ends the test. Outside a check it does nothing. */
void tracegc_mark_test(const char *name);

#ifdef __cplusplus
}
#endif

/* The same for a program that is not linked with the library. Before glibc 2.34, link with -ldl. */
static inline void tracegc_listener_mark(const char *name)
{
    /* The null handle is RTLD_DEFAULT, which has that name only under _GNU_SOURCE. */
    void *found = dlsym(NULL, "tracegc_mark_test");
    void (*mark)(const char *);
    memcpy(&mark, &found, sizeof mark);
    if (found)
        mark(name);
    else
        dlerror();
}

#endif
