#include "scan/memory/mappings.h"

#include "base/emulator.h"
#include "base/os.h"
#include "base/proc_text.h"

#include <sys/mman.h>

#define NO_MEMORY "no memory is left for the list of mappings"
#define FIRST_TEXT_BYTES (64 * KIB)

static const char *parse_number(const char *text, unsigned radix, char ending, uint64_t *value)
{
    const char *end = text ? proc_text_number(text, radix, value) : NULL;
    return end && *end == ending ? end + 1 : NULL;
}

static enum mapping_kind kind_of(const struct mapping *mapping, bool shared)
{
    /* The kernel's own names for what lies in no directory, and sysfs. */
    static const char *const memory[] = {"/dev/zero (deleted)", "/memfd:",        "/SYSV",
                                         "[anon_shmem:",        "/anon_hugepage", NULL};
    static const char *const devices[] = {
        "/sys/", "/[", "anon_inode:", "socket:", "/dmabuf:", "[v", NULL};
    if (proc_text_starts_any(mapping->name, memory))
        return shared ? MAPPING_SHARED_MEMORY : MAPPING_PRIVATE_FILE;
    if (proc_text_starts_any(mapping->name, devices))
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
    if (!at || !(at = proc_text_number(at, 10, &mapping->inode)))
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
    if (proc_text_starts(line, "Anonymous:"))
        mapping->never_written = is_zero;
    else if (proc_text_starts(line, "Swap:") || proc_text_starts(line, "Private_Hugetlb:") ||
             proc_text_starts(line, "Shared_Hugetlb:"))
        mapping->never_written &= is_zero;
    else if (proc_text_starts(line, "VmFlags:"))
        mapping->wiped_on_fork = strstr(line, " wf");
    mapping->partly_swapped |= !is_zero && proc_text_starts(line, "Swap:");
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
            return NULL;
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

const struct mapping *mappings_from(const struct mappings *mappings, uintptr_t address)
{
    const struct mapping *items = mappings->list.items;
    size_t low = array_search(items, mappings->list.count, sizeof *items, address);
    low -= low && items[low - 1].range.end > address;
    return low < mappings->list.count ? &mappings->list.items[low] : NULL;
}
