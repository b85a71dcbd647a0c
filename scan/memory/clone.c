#include "scan/memory/clone.h"

#include "base/task.h"
#include "scan/memory/stripes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define POLL_NS (250 * US_NS)
/* A look every 20 ms or so, and five seconds of patience. */
enum { POLLS_PER_LOOK = 64, MOST_IDLE_LOOKS = 256 };

/* Shared with the clone. A reason is at the same address on both sides. */
struct clone_outcome {
    _Atomic bool finished; /* releases the rest */
    bool ran;
    reason failure;
    size_t missing_count; /* may be more than fit */
    struct range missing[MOST_UNCLONED];
};

static bool lies_within(const struct range *ranges, size_t count, struct range part)
{
    for (size_t i = 0; i < count; i++)
        if (ranges[i].start <= part.start && part.end <= ranges[i].end)
            return true;
    return false;
}

static bool meets_any(const struct range *ranges, size_t count, struct range part)
{
    for (size_t i = 0; i < count; i++)
        if (ranges[i].start < part.end && part.start < ranges[i].end)
            return true;
    return false;
}

/* Those flags cover whole mappings, so one with any of our own memory in it has neither. That may
 * be gone because an array grew, and a new array may lie where something is missing. */
static bool is_missing(const struct memory *memory, const struct memory_layout *parent,
                       const struct mapping *theirs)
{
    const struct mapping *ours = mappings_from(&memory->layout.mappings, theirs->range.start);
    if ((theirs->kind != MAPPING_ANONYMOUS && theirs->kind != MAPPING_PRIVATE_FILE) ||
        meets_any(parent->own, parent->own_count, theirs->range))
        return false;
    return !ours || ours->range.start > theirs->range.start || ours->wiped_on_fork ||
           meets_any(memory->layout.own, memory->layout.own_count, theirs->range);
}

/* Lists the private memory of the parent that the clone lacks. Returns whether the stop read it. */
static bool list_missing(struct memory *memory, const struct memory_layout *parent)
{
    struct clone_outcome *outcome = memory->clone.outcome;
    bool all_read = true;
    for (size_t i = 0; i < parent->mappings.list.count; i++) {
        const struct mapping *theirs = &parent->mappings.list.items[i];
        if (!is_missing(memory, parent, theirs))
            continue;
        all_read &= lies_within(memory->clone.missing, memory->clone.missing_count, theirs->range);
        if (outcome->missing_count++ < MOST_UNCLONED)
            outcome->missing[outcome->missing_count - 1] = theirs->range;
    }
    return all_read;
}

/* If memory runs out after all, the clone is the one to go. */
static void offer_to_oom_killer(void)
{
    long fd = os_call(SYS_openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        os_write_all((int)fd, "1000", strlen("1000"));
        os_close((int)fd);
    }
}

static void live_as_clone(struct memory *memory, int program, void (*body)(void *), void *argument)
{
    struct clone_outcome *outcome = memory->clone.outcome;
    /* In a new PID namespace the parent has no number. */
    long parent = os_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL) == 0 ? os_call(SYS_getppid) : -1;
    if (parent == program) {
        offer_to_oom_killer();
        struct memory_layout theirs = memory->layout;
        memory->layout.mappings = (struct mappings){0};
        /* The inherited one would describe the parent. */
        memory_close(memory);
        world_fail(memory->world, stripes_survey(memory));
        if (!world_failure(memory->world) && memory->layout.mappings.from_proc &&
            list_missing(memory, &theirs)) {
            body(argument);
            memory_thaw(memory);
            outcome->ran = true;
        }
    }
    outcome->failure = world_failure(memory->world);
    atomic_store_explicit(&outcome->finished, true, memory_order_release);
}

bool clone_start(struct memory *memory, void (*body)(void *), void *argument)
{
    TG_ASSERT(memory_is_frozen(memory));
    int program = os_pid();
    bool can_end = os_permits(SYS_exit_group, (const long[6]){0}) &&
                   os_call(SYS_wait4, program, NULL, WNOHANG | __WCLONE) == -ECHILD;
    if (memory->clone.hopeless || !task_has_own_descriptors() ||
        !memory->layout.mappings.from_proc || !can_end ||
        !(memory->clone.outcome = own_map_shared(sizeof(struct clone_outcome))))
        return false;
    long pid = os_call(SYS_clone, 0, 0, 0, 0, 0);
    if (pid == 0) {
        live_as_clone(memory, program, body, argument);
        for (;;)
            os_call(SYS_exit_group, 0);
    }
    if (pid < 0)
        own_unmap(memory->clone.outcome);
    memory->clone.pid = pid < 0 ? 0 : (int)pid;
    return pid > 0;
}

/* What the clone has used of the CPU, in nanoseconds, or 0 if the kernel will not say. */
static uint64_t progress_of(int pid)
{
    enum { SCHEDULER_CLOCK = 2 };
    struct timespec time = {0};
    os_call(SYS_clock_gettime, (int)(~(unsigned)pid << 3 | SCHEDULER_CLOCK), &time);
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

/* Anyone may stop the clone, and a debugger may hold it even after its death. Waiting is counted in
 * polls, since the clock runs on while the whole process group is stopped. */
static void reap(struct memory *memory)
{
    int pid = memory->clone.pid;
    uint64_t progress = 0, before;
    for (unsigned polls = 1, idle_looks = 0; os_call(SYS_wait4, pid, NULL, WNOHANG | __WCLONE) == 0;
         polls++) {
        if (world_failure(memory->world))
            os_call(SYS_kill, pid, SIGKILL);
        os_sleep(POLL_NS);
        if (polls % POLLS_PER_LOOK)
            continue;
        before = progress;
        progress = progress_of(pid);
        idle_looks = progress && progress == before ? idle_looks + 1 : 0;
        if (progress == before)
            os_call(SYS_kill, pid, SIGCONT);
        if (idle_looks >= MOST_IDLE_LOOKS)
            world_fail(memory->world, "the clone made no progress");
        if (idle_looks == 2 * MOST_IDLE_LOOKS)
            break;
    }
    memory->clone.pid = 0;
}

bool clone_await(struct memory *memory)
{
    struct clone_outcome *outcome = memory->clone.outcome;
    reap(memory);
    bool finished = atomic_load_explicit(&outcome->finished, memory_order_acquire);
    bool ran = finished && outcome->ran;
    world_fail(memory->world, finished ? outcome->failure : "the clone was killed");
    if (finished && !outcome->failure) {
        memory->clone.hopeless =
            outcome->missing_count > MOST_UNCLONED || (!ran && !outcome->missing_count);
        memory->clone.missing_count = min_size(outcome->missing_count, MOST_UNCLONED);
        memcpy(memory->clone.missing, outcome->missing,
               memory->clone.missing_count * sizeof *outcome->missing);
    }
    own_unmap(outcome);
    return ran;
}
