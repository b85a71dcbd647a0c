/* [one-collector] No call reaches libgc itself, which the loader maps all the same. A heap that is
 * half on each collector would lose blocks on both. */
#pragma once

/* Ends the process if a loaded object imports something of libgc's that we do not serve. */
void imports_check(void);

/* The same, and then makes libgc's own symbol table lead to us, or to nothing. That covers dlsym()
 * on its handle, RTLD_DEEPBIND, and whatever is loaded later. */
void imports_take_over(void);
