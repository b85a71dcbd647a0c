#include "report/output/junit.h"

#include <stdlib.h>
#include <string.h>

#include "report/output/conduct_text.h"
#include "report/support/text.h"

/* [clean-text] has no control character, so only markup and two non-characters are left. */
static void put_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(stream, "&#%d;", *text);
        else if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
            fprintf(stream, "\\xef\\xbf\\x%02x", (unsigned char)*(text += 2));
        else
            fputc(*text, stream);
    }
}

static ssize_t write_escaped(void *stream, const char *bytes, size_t count)
{
    char *text = memory_checked(strndup(bytes, count));
    put_escaped(stream, text);
    free(text);
    return (ssize_t)count;
}

static void put_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    put_escaped(stream, value);
    fputc('"', stream);
}

struct junit {
    FILE *stream;
    struct page body; /* writes to the stream, escaped, a line at a time */
    const struct findings *findings;
    const char *suite;
};

static void open_case(const struct junit *junit, const char *name)
{
    fputs("  <testcase", junit->stream);
    put_attribute(junit->stream, "classname", junit->suite);
    put_attribute(junit->stream, "name", name);
    fputs(">", junit->stream);
}

static void open_outcome(const struct junit *junit, const char *tag, const char *type,
                         const char *message)
{
    fprintf(junit->stream, "<%s type=\"%s\"", tag, type);
    put_attribute(junit->stream, "message", message);
    fputs(">", junit->stream);
}

static void put_leaks(const struct junit *junit, const struct test *test)
{
    open_outcome(junit, "failure", "leak", text_format("%s lost", page_amount(test->lost)));
    for (size_t i = 0; i < test->shares.count && i < junit->body.rows; i++) {
        const struct share *share = test->shares.items[i];
        page_put(&junit->body, INK_PLAIN, "%s leak of %s, allocated at%s\n",
                 share->group->indirect ? "Indirect" : "Direct", page_amount(share->amount),
                 share->group->stack->count ? ":" : " stacks that were not sampled");
        page_put_stack(&junit->body, share->group->stack);
    }
    page_put_omitted(&junit->body, test->shares.count, "stack");
    fputs("</failure>", junit->stream);
}

static void put_test(const struct junit *junit, const struct test *test)
{
    open_case(junit, test->name);
    if (test->lost.blocks > 0) {
        put_leaks(junit, test);
    } else if (test->gap) {
        open_outcome(junit, "error", "incomplete", test->gap);
        fputs("</error>", junit->stream);
    }
    fputs("</testcase>\n", junit->stream);
}

static void put_gaps(const struct junit *junit)
{
    const struct findings *findings = junit->findings;
    open_case(junit, "the check is complete");
    open_outcome(junit, "error", "incomplete", findings->incomplete.items[0]);
    page_put_gaps(&junit->body, findings->incomplete.items, findings->incomplete.count);
    conduct_text_write_misuses(&junit->body, &findings->conduct);
    fputs("</error></testcase>\n", junit->stream);
}

void junit_write(FILE *stream, const struct findings *findings, const struct page *page)
{
    const struct table *tests = &findings->tests.all;
    struct junit junit = {stream, *page, findings,
                          findings->program ? findings->program : findings_subject(findings)};
    junit.body.color = false;
    junit.body.stream =
        memory_checked(fopencookie(stream, "w", (cookie_io_functions_t){.write = write_escaped}));
    setlinebuf(junit.body.stream);

    size_t incomplete = findings->incomplete.count > 0, errors = incomplete;
    for (size_t i = 0; i < tests->values.count; i++) {
        const struct test *test = tests->values.items[i];
        errors += test->gap && test->lost.blocks == 0;
    }
    const char *counts =
        text_format(" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                    tests->values.count + incomplete, findings->tests.leaking.count, errors);
    fprintf(stream, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites%s>\n <testsuite",
            counts);
    put_attribute(stream, "name", text_format("leaks in %s", junit.suite));
    fprintf(stream, "%s>\n", counts);
    for (size_t i = 0; i < tests->values.count; i++)
        put_test(&junit, tests->values.items[i]);
    if (incomplete)
        put_gaps(&junit);
    fclose(junit.body.stream);
    fputs(" </testsuite>\n</testsuites>\n", stream);
}
