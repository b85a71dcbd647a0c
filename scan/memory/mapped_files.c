#include "scan/memory/mapped_files.h"

#include "base/elf.h"
#include "base/os.h"
#include "base/print.h"
#include "base/proc_text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static proc_text mounts;

/* A line is "id parent major:minor root mount-point options... - type source super-options". */
static const char *file_system_of(const struct mapping *mapping)
{
    if (!mounts.count && proc_text_read(&mounts, "/proc/thread-self/mountinfo") < 0)
        return "";
    char device[32];
    print_format(device, sizeof device, " %lu:%lu /", mapping->device >> 32,
                 mapping->device & UINT32_MAX);
    const char *line = strstr(mounts.items, device), *type = line ? strstr(line, " - ") : NULL;
    return type ? type + strlen(" - ") : "";
}

static bool is_device(const struct mapping *mapping)
{
    struct stat status;
    return os_call(SYS_newfstatat, AT_FDCWD, mapping->name, &status, 0) == 0 &&
           status.st_ino == mapping->inode && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode));
}

/* Since Linux 5.16, this call that changes nothing is refused in the middle of a huge page. */
static bool has_huge_pages(const struct mapping *mapping)
{
    size_t page = os_page_bytes();
    return (mapping->range.start | mapping->range.end) % (2 * MIB) == 0 &&
           os_call(SYS_mremap, mapping->range.start + page, page, page, 0) == -EINVAL;
}

/* Nearly all other mappings are libraries. A file server is never asked, as it may be stopped. */
static void identify(struct mapping *mapping)
{
    static const char *const in_memory[] = {"tmpfs ", "hugetlbfs ", "ramfs ", "devtmpfs ", NULL};
    bool is_shared = mapping->kind == MAPPING_SHARED_FILE;
    bool in_dev = (is_shared || mapping->kind == MAPPING_PRIVATE_FILE) &&
                  proc_text_starts(mapping->name, "/dev/") &&
                  strcmp(mapping->name, "/dev/zero") != 0;
    if (in_dev && is_device(mapping)) {
        mapping->kind = MAPPING_DEVICE;
    } else if (is_shared && (in_dev || mapping->protection & PROT_WRITE) &&
               !(mapping->device >> 32)) {
        const char *type = file_system_of(mapping);
        if (proc_text_starts_any(type, in_memory))
            mapping->kind = is_device(mapping) ? MAPPING_DEVICE : MAPPING_SHARED_MEMORY;
        mapping->is_huge = proc_text_starts(type, "hugetlbfs ");
    } else if (mapping->kind == MAPPING_SHARED_MEMORY) {
        mapping->is_huge =
            proc_text_starts(mapping->name, "/anon_hugepage") || has_huge_pages(mapping);
    }
}

reason mapped_files_load(struct mappings *mappings, bool detailed)
{
    /* [no-own-changes] */
    for (size_t capacity = SIZE_MAX; capacity != mounts.capacity;) {
        capacity = mounts.capacity;
        mounts.count = 0;
        reason why = mappings_load(mappings, detailed);
        if (why)
            return why;
        for (size_t i = 0; i < mappings->list.count; i++)
            identify(&mappings->list.items[i]);
    }
    return NULL;
}

/* Its address does not tell: other files are mapped between an object's segments, and over them. */
static bool is_of_loaded_object(const struct mappings *mappings, const struct mapping *mapping)
{
    struct elf_object object;
    if (!elf_object_at(mapping->range.start, &object))
        return false;
    const struct mapping *first = mappings_from(mappings, elf_extent(&object, PT_LOAD).start);
    return first && first->device == mapping->device && first->inode == mapping->inode;
}

/* Nobody does that to a loaded library, and nobody can to memory that has no name. */
bool mapped_files_may_shrink(const struct mappings *mappings, const struct mapping *mapping)
{
    static const char *const nameless[] = {"/dev/zero", "/SYSV", "[anon_shmem:", "/anon_hugepage",
                                           NULL};
    return mapping->kind != MAPPING_ANONYMOUS && !proc_text_starts_any(mapping->name, nameless) &&
           !is_of_loaded_object(mappings, mapping);
}
