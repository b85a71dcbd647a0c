#include "inspect/open_files.h"

#include "base/address_map.h"
#include "base/os.h"
#include "base/print.h"
#include "base/proc_text.h"
#include "inspect/capture.h"
#include "inspect/describe.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define INHERITED UINT64_MAX

/* From a descriptor to its file's identity, and INHERITED or the test and the site in one word. */
static struct address_map openings;

struct listing {
    struct snapshot_encoder *encoder;
    long directory;
    int snapshot_fd;
};

static uint64_t identity_at(long directory, const char *name, int flags)
{
    struct stat status;
    if (os_call(SYS_newfstatat, directory, name, &status, flags) < 0)
        return 0;
    return status.st_ino ^ status.st_dev * 0x9e3779b97f4a7c15;
}

static void record(int fd, uint64_t origin)
{
    if (fd <= STDERR_FILENO || lock_is_held_here())
        return;
    struct address_entry entry = {(uintptr_t)fd, {identity_at(fd, "", AT_EMPTY_PATH), origin}};
    lock_acquire(&inspect_lock);
    address_map_put(&openings, entry);
    lock_release(&inspect_lock);
}

static bool inherit(void *unused, int fd)
{
    (void)unused;
    record(fd, INHERITED);
    return true;
}

void open_files_inherit(void)
{
    long directory = os_open("/proc/thread-self/fd");
    if (directory < 0)
        return;
    proc_text_each_entry(directory, inherit, NULL);
    os_close((int)directory);
}

void open_files_note(int fd)
{
    uint64_t test = atomic_load_explicit(&test_marks_current, memory_order_acquire);
    record(fd, test << 32 | capture_site_often(&THE_CALLER));
}

/* The job's descriptors show if it runs on the program's thread. */
static bool is_ours(const struct listing *listing, uint64_t identity)
{
    return identity == identity_at(listing->directory, "", AT_EMPTY_PATH) ||
           identity == identity_at(listing->snapshot_fd, "", AT_EMPTY_PATH);
}

static bool describe_one(void *argument, int fd)
{
    static char target[SNAPSHOT_MAX_STRING_BYTES];
    const struct listing *listing = argument;
    char name[16];
    print_format(name, sizeof name, "%d", fd);
    uint64_t identity = identity_at(listing->directory, name, 0);
    long length = os_call(SYS_readlinkat, listing->directory, name, target, sizeof target);
    if (fd <= STDERR_FILENO || length < 0 || is_ours(listing, identity))
        return true;

    lock_acquire(&inspect_lock);
    const struct address_entry *entry = address_map_get(&openings, (uintptr_t)fd);
    uint64_t origin = entry && entry->values[0] == identity ? entry->values[1] : 0;
    lock_release(&inspect_lock);
    if (origin == INHERITED)
        return true;
    uint64_t site = describe_site(listing->encoder, (site_id)origin, (test_id)(origin >> 32));
    snapshot_put_record(listing->encoder, SNAPSHOT_DESCRIPTOR);
    snapshot_put_number(listing->encoder, (uint64_t)fd);
    snapshot_put_number(listing->encoder, site);
    snapshot_put_bytes(listing->encoder, target, (size_t)length);
    return true;
}

void open_files_describe(struct snapshot_encoder *encoder, int snapshot_fd, int tid)
{
    char path[48];
    print_format(path, sizeof path, "/proc/self/task/%d/fd", tid);
    struct listing listing = {encoder, os_open(path), snapshot_fd};
    if (listing.directory < 0 || !proc_text_each_entry(listing.directory, describe_one, &listing))
        describe_incomplete(encoder, "its descriptors cannot be listed");
    if (listing.directory >= 0)
        os_close((int)listing.directory);
}
