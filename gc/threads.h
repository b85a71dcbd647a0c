/* The thread calls. Every thread is stopped and scanned whether it registers or not, so all that is
 * left of them is to answer as libgc would. */
#pragma once

#include <stdbool.h>

/* False if the thread was registered already. */
bool threads_register_self(void);
