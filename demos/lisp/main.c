/* Runs a Lisp program on the precise heap. */
#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "demos/lisp/builtins.h"
#include "demos/lisp/compiler.h"
#include "demos/lisp/threads.h"

enum { EXIT_USAGE = 2, MAX_BACKTRACE = 10, MAX_SOURCE_BYTES = 16 << 20 };
enum { STRESS = 256, DEBUG, BREADTH_FIRST, IN_PLACE, NURSERY, LIMIT, STATS };

struct settings {
    struct tracegc_heap_options heap;
    bool stats;
    const char *path;
};

struct source {
    char *text;
    size_t length;
};

static const struct argp_option options[] = {
    {"stress", STRESS, NULL, 0, "Collect at every allocation", 0},
    {"debug", DEBUG, NULL, 0, "Verify the heap, and poison and protect old spaces", 0},
    {"breadth-first", BREADTH_FIRST, NULL, 0, "Copy in Cheney's order", 0},
    {"in-place", IN_PLACE, NULL, 0, "Mark old objects where they lie", 0},
    {"nursery", NURSERY, "KIB", 0, "Use generations, with a nursery of this size", 0},
    {"limit", LIMIT, "KIB", 0, "Limit the heap's memory", 0},
    {"stats", STATS, NULL, 0, "Write the collector's statistics to standard error", 0},
    {0}};

static size_t parse_kib(const struct argp_state *state, const char *text)
{
    char *end;
    unsigned long long kib = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || !kib || kib > SIZE_MAX >> 10)
        argp_error(state, "a size must be a positive whole number of KiB");
    return kib << 10;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    if (key == STRESS)
        settings->heap.debug |= TRACEGC_DEBUG_STRESS;
    else if (key == DEBUG)
        settings->heap.debug |= TRACEGC_DEBUG_ALL & ~TRACEGC_DEBUG_STRESS;
    else if (key == BREADTH_FIRST)
        settings->heap.order = TRACEGC_BREADTH_FIRST;
    else if (key == IN_PLACE)
        settings->heap.mode = TRACEGC_IN_PLACE;
    else if (key == NURSERY)
        settings->heap.nursery_bytes = parse_kib(state, text);
    else if (key == LIMIT)
        settings->heap.limit_bytes = parse_kib(state, text);
    else if (key == STATS)
        settings->stats = true;
    else if (key == ARGP_KEY_ARG && !settings->path)
        settings->path = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the program to run");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* Messages quote the program's own text, which must not drive the terminal. */
__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    fflush(stdout);
    fprintf(stderr, "%s\n", line);
}

/* Returns 0 or an error number. The caller frees the text either way. */
static int load(const char *path, struct source *source)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
    if (!file)
        return errno;
    source->text = malloc(MAX_SOURCE_BYTES + 2);
    if (source->text) {
        source->length = fread(source->text, 1, MAX_SOURCE_BYTES + 1, file);
        source->text[source->length] = 0;
    }
    int error = !source->text || ferror(file) ? errno : 0;
    fclose(file);
    return source->length > MAX_SOURCE_BYTES ? EFBIG : error;
}

static void evaluate(struct vm *vm, const char *text, size_t length, bool numbered)
{
    for (struct syntax *form = reader_read(vm, text, length, numbered); form; form = form->next)
        vm_call(vm, compiler_compile(vm, form), NULL, 0);
}

static void run(struct vm *vm, void *data)
{
    const struct source *source = data;
    builtins_define(vm);
    evaluate(vm, builtins_prelude, strlen(builtins_prelude), false);
    evaluate(vm, source->text, source->length, true);
    threads_join_all(vm);
}

static uint32_t line_of(const struct activation *activation)
{
    return function_code(value_payload(activation->function))[activation->pc - 1].line;
}

static void report_error(const struct vm *vm, const char *path)
{
    size_t depth = vm->depth;
    while (depth && !line_of(&vm->activations[depth - 1]))
        depth--;
    complain("%s:%u: %s", path, depth ? line_of(&vm->activations[depth - 1]) : vm->source_line,
             vm->message);

    for (depth = vm->depth; depth && vm->depth - depth < MAX_BACKTRACE; depth--) {
        const struct activation *activation = &vm->activations[depth - 1];
        const struct function *function = value_payload(activation->function);
        if (line_of(activation))
            complain("  in %s, line %u", value_symbol_name(function->name), line_of(activation));
        else
            complain("  in %s, built in", value_symbol_name(function->name));
    }
    if (depth)
        complain("  and %zu more", depth);
}

static void report_stats(struct tracegc_heap *heap)
{
    struct tracegc_heap_stats stats;
    tracegc_heap_get_stats(heap, &stats);
    complain("%" PRIu64 " full and %" PRIu64 " young collections copied %" PRIu64
             " bytes in %.1f ms",
             stats.full_collections, stats.young_collections, stats.copied_bytes,
             (double)stats.total_pause_ns / 1e6);
}

static int run_source(const struct settings *settings, struct source *source)
{
    struct shared shared;
    struct vm vm;
    bool succeeded = vm_open(&vm, &shared, settings->heap);
    if (!succeeded) {
        complain("lisp: cannot start: %s", strerror(errno));
    } else {
        succeeded = vm_protect(&vm, run, source);
        if (!succeeded)
            report_error(&vm, settings->path);
        threads_cancel_all(&vm);
        if (settings->stats)
            report_stats(vm.heap);
    }
    vm_close(&vm);
    if (fflush(stdout) || ferror(stdout)) {
        complain("lisp: cannot write to standard output");
        return EXIT_FAILURE;
    }
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const struct argp parser = {.options = options,
                                .parser = parse_option,
                                .args_doc = "FILE",
                                .doc = "Runs a Lisp program, from standard input if FILE is -."};
    struct settings settings = {0};
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&parser, argc, argv, 0, NULL, &settings) || !settings.path)
        return EXIT_USAGE;

    struct source source = {0};
    int error = load(settings.path, &source);
    if (error)
        complain("lisp: %s: %s", settings.path, strerror(error));
    int status = error ? EXIT_USAGE : run_source(&settings, &source);
    free(source.text);
    return status;
}
