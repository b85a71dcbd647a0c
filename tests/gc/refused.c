/* It would call a function that we do not serve, but only later, and only if asked. */
#include <gc/gc.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    puts(arguments[0]);
    fflush(stdout);
    return count > 1 ? GC_toggleref_add(GC_malloc(8), 1) : 0;
}
