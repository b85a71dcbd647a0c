#include "inspect/test_marks.h"

#include "base/catalog.h"
#include "base/os.h"
#include "inspect/check_events.h"

#include <string.h>

_Atomic test_id test_marks_current;

static struct catalog names;

void test_marks_set(const char *name)
{
    if (!check_events_are_wanted())
        return;
    char key[CHANNEL_TEXT_BYTES] = {0};
    if (name)
        memcpy(key, name, strnlen(name, sizeof key - 1));
    size_t bytes = align_up(strlen(key) + 1, sizeof(uint32_t));
    test_id test = *key ? catalog_add(&names, key, bytes, bytes) : 0;
    atomic_store_explicit(&test_marks_current, test, memory_order_release);
    check_events_send(CHANNEL_EVENT_MARKED, os_pid(), key, 0);
}

const char *test_marks_name(test_id test)
{
    return test ? catalog_at(&names, test) : "";
}
