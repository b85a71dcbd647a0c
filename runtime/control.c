#include "runtime/control.h"

#include "base/print.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/recorder.h"
#include "runtime/schedule.h"
#include "runtime/shelving.h"

#include <sys/auxv.h>

static reason obstacle(void)
{
    if (instance.subject.checked)
        return "it runs under `tracegc check`";
    /* Whoever started it may signal it, and it ignores that user's TRACEGC_OPTIONS too. */
    return getauxval(AT_SECURE) ? "it is a setuid or setgid program" : NULL;
}

void control_prepare(enum channel_request request, uint64_t value)
{
    if (request == CHANNEL_REQUEST_SET_MODE && value == MODE_OFF && !obstacle())
        instance.options.mode = MODE_OFF;
}

static reason set_mode(uint64_t mode)
{
    if (mode != MODE_COLLECT && mode != MODE_AUDIT && mode != MODE_OFF && mode != MODE_SHELVE)
        return "it has no such mode";
    if (mode == MODE_COLLECT && audit_has_evidence(&instance.audit))
        return "its audit found that it hides pointers";
    reason why = shelving_set_mode((enum mode)mode);
    if (why)
        return why;
    instance.options.mode = (enum mode)mode;
    if (mode != MODE_OFF)
        instance.collector.audit = mode == MODE_AUDIT ? &instance.audit : NULL;
    return NULL;
}

static reason set_option(enum channel_request request, uint64_t value)
{
    struct options *options = &instance.options;
    reason why = request == CHANNEL_REQUEST_SET_MODE ? set_mode(value) : NULL;
    if (why)
        return why;
    if (request == CHANNEL_REQUEST_SET_LIMIT)
        options->limit_bytes = value;
    if (request == CHANNEL_REQUEST_SET_SAMPLE)
        options->sample_bytes = value;
    else
        pacing_restart(heap_used_bytes(&instance.heap));
    if (options->stats || options->log.length)
        print_event("options changed: mode=%s limit=%zu sample=%zu",
                    options_mode_name(options->mode), options->limit_bytes, options->sample_bytes);
    return NULL;
}

reason control_carry_out(enum channel_request request, uint64_t value)
{
    if (obstacle())
        return obstacle();
    reason why =
        request == CHANNEL_REQUEST_COLLECT ? schedule_collect_in_job() : set_option(request, value);
    if (!why)
        recorder_update_in_job();
    return why;
}
