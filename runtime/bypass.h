/* Whether another allocator has the program's heap: a malloc in the executable, or in a library
 * that was loaded before us, is found first. Every report then says so, and so does the log. */
#pragma once

/* It may call that malloc, so this is for the constructor. */
void bypass_start(void);
