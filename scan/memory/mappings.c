#include "scan/memory/mappings.h"

#include "base/emulator.h"
#include "base/os.h"
#include "scan/memory/probe.h"

#include <string.h>
#include <sys/mman.h>

#define NO_MEMORY "no memory is left for the list of mappings"
#define FIRST_TEXT_BYTES (64 * KIB)

static const char *parse_number(const char *text, unsigned radix, char ending, uint64_t *value)
{
    const char *at = text;
    for (*value = 0; text; at++) {
        unsigned digit = *at >= '0' && *at <= '9'   ? (unsigned)(*at - '0')
                         : *at >= 'a' && *at <= 'f' ? (unsigned)(*at - 'a') + 10
                                                    : radix;
        if (digit >= radix)
            break;
        if (__builtin_mul_overflow(*value, radix, value) ||
            __builtin_add_overflow(*value, digit, value))
            return NULL;
    }
    if (!text || at == text || (*at != ending && (*at || ending != ' ')))
        return NULL;
    return *at ? at + 1 : at;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum mapping_kind kind_of(const struct mapping *mapping, bool shared)
{
    const char *name = mapping->name;
    bool is_memory = starts_with(name, "/dev/zero") || starts_with(name, "/dev/shm/") ||
                     starts_with(name, "/memfd:") || starts_with(name, "/SYSV") ||
                     starts_with(name, "[anon_shmem:") || starts_with(name, "/anon_hugepage") ||
                     starts_with(name, "/dev/hugepages/");
    if (is_memory)
        return shared ? MAPPING_SHARED_MEMORY : MAPPING_PRIVATE_FILE;
    if (starts_with(name, "/dev/") || starts_with(name, "/sys/") || starts_with(name, "/[") ||
        starts_with(name, "anon_inode:") || starts_with(name, "socket:") ||
        starts_with(name, "/dmabuf:") || starts_with(name, "[v"))
        return MAPPING_DEVICE;
    if (shared)
        return MAPPING_SHARED_FILE;
    return mapping->inode ? MAPPING_PRIVATE_FILE : MAPPING_ANONYMOUS;
}

bool mappings_parse_line(const char *line, struct mapping *mapping)
{
    uint64_t start, end, major, minor;
    const char *access = parse_number(parse_number(line, 16, '-', &start), 16, ' ', &end);
    if (!access || start >= end || strnlen(access, 5) < 5 || access[4] != ' ')
        return false;
    *mapping = (struct mapping){
        .range = {start, end},
        .protection = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
                      (access[2] == 'x' ? PROT_EXEC : 0),
    };
    const char *at = parse_number(access + 5, 16, ' ', &mapping->offset);
    at = parse_number(parse_number(at, 16, ':', &major), 16, ' ', &minor);
    if (!(at = parse_number(at, 10, ' ', &mapping->inode)))
        return false;
    mapping->device = major << 32 | minor;
    mapping->name = at + strspn(at, " ");
    mapping->kind = kind_of(mapping, access[3] == 's');
    return true;
}

/* Lines such as "Swap:   0 kB" follow each mapping's own in an smaps file. */
static void parse_detail(const char *line, struct mapping *mapping)
{
    const char *value = strchr(line, ':');
    if (!value)
        return;
    bool is_zero = value[1 + strspn(value + 1, " ")] == '0';
    if (starts_with(line, "Anonymous:"))
        mapping->never_written = is_zero;
    else if (starts_with(line, "Swap:") || starts_with(line, "Private_Hugetlb:") ||
             starts_with(line, "Shared_Hugetlb:"))
        mapping->never_written &= is_zero;
    else if (starts_with(line, "VmFlags:"))
        mapping->wiped_on_fork = strstr(line, " wf");
}

/* [no-own-changes] Our own memory shows in the list, so growing either array starts over. */
static reason parse_text(struct mappings *mappings, size_t length, bool *grew)
{
    char *text = mappings->text.items, *end = text + length;
    for (char *line = text, *newline; line < end; line = newline + 1) {
        if (!(newline = memchr(line, '\n', (size_t)(end - line))))
            return "the list of mappings is malformed";
        *newline = '\0';
        size_t count = mappings->list.count;
        if (*line >= 'A' && *line <= 'Z' && count) {
            parse_detail(line, &mappings->list.items[count - 1]);
            continue;
        }
        if ((*grew = count == mappings->list.capacity))
            return array_reserve(&mappings->list, 1) ? NULL : NO_MEMORY;
        if (!mappings_parse_line(line, &mappings->list.items[mappings->list.count++]))
            return "the list of mappings is malformed";
    }
    return NULL;
}

reason mappings_load(struct mappings *mappings, bool detailed)
{
    /* Not /proc/self, which is empty once the main thread has exited. */
    const char *path = detailed ? "/proc/thread-self/smaps" : "/proc/thread-self/maps";
    if (emulator_is_present())
        path = "/proc/self/maps";
    size_t wanted_bytes = FIRST_TEXT_BYTES;
    for (bool grew = true; grew;) {
        mappings->list.count = 0;
        if (!array_reserve(&mappings->text, wanted_bytes))
            return NO_MEMORY;
        long length = os_read_file(path, mappings->text.items, mappings->text.capacity);
        if (!(mappings->from_proc = length > 0))
            return probe_mappings(mappings);
        if ((size_t)length + 1 == mappings->text.capacity) {
            wanted_bytes = 4 * mappings->text.capacity;
            continue;
        }
        reason why = parse_text(mappings, (size_t)length, &grew);
        if (why)
            return why;
    }
    return NULL;
}

void mappings_release(struct mappings *mappings)
{
    array_release(&mappings->list);
    array_release(&mappings->text);
}

const struct mapping *mappings_from(const struct mappings *mappings, uintptr_t address)
{
    size_t low = 0, high = mappings->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mappings->list.items[middle].range.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < mappings->list.count ? &mappings->list.items[low] : NULL;
}
