#include "inspect/check_file.h"

#include "base/os.h"
#include "inspect/describe.h"

static struct snapshot_encoder encoder;
static long fd, error;

static bool write_to_file(void *unused, const void *bytes, size_t count)
{
    (void)unused;
    for (size_t done = 0; done < count;) {
        long written = os_call(SYS_write, fd, (const char *)bytes + done, count - done);
        if (written < 0 && written != -EINTR) {
            error = -written;
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

struct snapshot_encoder *check_file_begin(char name[CHECK_FILE_NAME_BYTES])
{
    error = ENOMEM;
    if ((fd = check_events_create_file(name)) < 0) {
        check_events_send(CHANNEL_EVENT_UNSAVED, os_pid(), "", (int)-fd);
        return NULL;
    }
    snapshot_encoder_start(&encoder, write_to_file, NULL);
    return &encoder;
}

int check_file_descriptor(void)
{
    return (int)fd;
}

bool check_file_end(enum channel_event_kind event, const char *name)
{
    describe_modules(&encoder);
    bool whole = snapshot_encoder_finish(&encoder);
    os_close((int)fd);
    if (!whole)
        check_events_send(CHANNEL_EVENT_UNSAVED, os_pid(), name, (int)error);
    else if (event)
        check_events_send(event, os_pid(), name, 0);
    return whole;
}
