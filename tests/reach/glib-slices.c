/* Loses GLib's slices. With an argument, it then says so and waits to be asked. */
#include <stdio.h>
#include <unistd.h>

void *g_slice_alloc0(size_t bytes);

int main(int count, char **arguments)
{
    for (int i = 0; i < 2000000; i++)
        g_slice_alloc0(120);
    if (count > 1 && puts(arguments[1]) >= 0 && fflush(stdout) == 0)
        pause();
}
