#include "inspect/cpython.h"

#include "base/os.h"

#include <stdlib.h>
#include <string.h>

/* The starts of PyObject and PyTypeObject. */
struct object {
    uint64_t references;
    const struct type *type;
};

struct type {
    struct object object;
    uint64_t items;
    const char *name;
};

/* With debug hooks, as under `-X dev`, an object begins this far into its block. */
enum { DEBUG_HEADER_BYTES = 16 };

/* Only a free-threaded build has it. */
EXPORT __attribute__((weak)) void _Py_DecRefShared(void *object);

void cpython_withdraw_switch(void)
{
    const char *allocator = _Py_DecRefShared ? getenv("PYTHONMALLOC") : NULL;
    if (allocator && strcmp(allocator, "malloc") == 0)
        unsetenv("PYTHONMALLOC");
}

struct keeping {
    struct collector *collector;
    const struct type *string_type; /* once it has been seen */
};

static bool is_readable(const void *start, size_t bytes)
{
    return os_is_readable((uintptr_t)start) && os_is_readable((uintptr_t)start + bytes - 1);
}

/* By its name, since an embedded interpreter may export no symbol. */
static bool is_string_type(const struct type *type)
{
    return (uintptr_t)type % _Alignof(struct type) == 0 && is_readable(type, sizeof *type) &&
           is_readable(type->name, sizeof "str") && memcmp(type->name, "str", sizeof "str") == 0;
}

/* The count starts with 32 ones, and an extension built for an older Python still moves it. */
static bool is_immortal_string(struct keeping *keeping, const struct object *object)
{
    if (object->references >> 31 != 1 || !object->type)
        return false;
    if (object->type != keeping->string_type && !is_string_type(object->type))
        return false;
    keeping->string_type = object->type;
    return true;
}

static void keep_if_immortal(void *argument, const struct slot *slot)
{
    struct keeping *keeping = argument;
    const char *block = (const char *)slot->start;
    const size_t read_bytes = DEBUG_HEADER_BYTES + sizeof(struct object);
    if (slot->bytes < read_bytes ||
        (marks_is_careful(&keeping->collector->marks, slot_range(slot)) &&
         !is_readable(block, read_bytes)))
        return;
    if (is_immortal_string(keeping, (const void *)block) ||
        is_immortal_string(keeping, (const void *)(block + DEBUG_HEADER_BYTES))) {
        collector_set_kept(keeping->collector, slot->start, true);
        marker_add_pointer(&keeping->collector->marker, slot->start);
    }
}

void cpython_keep_immortal_strings(struct collector *collector)
{
    struct keeping keeping = {collector, NULL};
    marks_each_white(&collector->marks, collector->heap, 0, keep_if_immortal, &keeping);
}
