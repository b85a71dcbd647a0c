/* Threads make their first calls to glibc's allocator at the same moment: to its reports, and to
 * its malloc() from a library that was opened with RTLD_DEEPBIND. The reports describe the real
 * heap. */
#include "case.h"
#include <malloc.h>

#ifdef PLUGIN
void plugin_allocate(void);

void plugin_allocate(void)
{
    free(opaque(malloc(100)));
}
#else
enum { THREADS = 8, RACES = 150, HELD_BYTES = 20 * 1000 * 1000 };

static pthread_barrier_t together;
static FILE *sink;

static void *enter(void *function)
{
    pthread_barrier_wait(&together);
    ((void (*)(void))function)();
    return NULL;
}

static void race(void *function)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = spawn(enter, function);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
}

static void report(void)
{
    REQUIRE(malloc_info(0, sink) == 0);
}

static void race_to_report(void)
{
    race((void *)report);
}

static void race_to_allocate(void)
{
    race(dlsym(open_plugin_with(RTLD_DEEPBIND), "plugin_allocate"));
}

/* The number after the last `label` in what was written to the sink. */
static long total_after(const char *label)
{
    static char text[1 << 16];
    rewind(sink);
    text[fread(text, 1, sizeof text - 1, sink)] = '\0';
    char *last = NULL;
    for (char *at = text; (at = strstr(at, label)); at++)
        last = at;
    return last ? strtol(last + strlen(label), NULL, 10) : -1;
}

int main(void)
{
    REQUIRE((sink = fopen("/dev/null", "w")));
    for (int i = 0; i < RACES; i++) {
        require_success(fork_child(race_to_report));
        require_success(fork_child(race_to_allocate));
    }

    static slot blocks[HELD_BYTES / 1000];
    for (int i = 0; i < COUNT(blocks); i++)
        blocks[i] = written_block(1000);
    REQUIRE((sink = fdopen(scratch_file(0), "w+")));
    report();
    REQUIRE(total_after("<system type=\"current\" size=\"") >= HELD_BYTES);
    REQUIRE(malloc_info(1, sink) == EINVAL);

    FILE *standard_error = stderr;
    stderr = sink;
    malloc_stats();
    stderr = standard_error;
    REQUIRE(total_after("in use bytes     =") >= HELD_BYTES);
}
#endif
