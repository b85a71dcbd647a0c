#include "scan/threads/stop.h"

#include "base/os.h"
#include "base/task.h"
#include "scan/threads/sharers.h"
#include "scan/threads/thread_list.h"

#define NO_MEMORY "no memory is left for the list of threads"
#define DEAF "a thread blocks the stop signal"

/* How long a stop goes without an arrival before it asks why, and before it gives up. */
#define CURIOUS_AFTER_NS (500 * US_NS)
#define DEAF_AFTER_NS (20 * MS_NS)
#define MASKED_AFTER_NS (500 * MS_NS)
#define GIVE_UP_AFTER_NS (2 * SECOND_NS)
#define BLIND_GIVE_UP_AFTER_NS (500 * MS_NS)
enum { MOST_LISTINGS = 200 };

struct known_thread {
    uintptr_t tid;
    bool awaited; /* if not, it is parked, gone or not to be stopped */
};

static struct {
    tid_list listed;
    ARRAY_OF(struct known_thread) known; /* the first `sorted` are in order */
    size_t sorted, summoned;
    const struct parked *seen; /* the latest arrival that has been counted */
    uint32_t arrivals, installations;
    int deaf_tid; /* what defeated the last stop */
} stop;

static struct known_thread *find(uintptr_t tid)
{
    size_t at = array_search(stop.known.items, stop.sorted, sizeof *stop.known.items, tid);
    return at < stop.sorted && stop.known.items[at].tid == tid ? &stop.known.items[at] : NULL;
}

static void settle(struct known_thread *thread)
{
    if (thread && thread->awaited) {
        thread->awaited = false;
        stop.summoned--;
    }
}

static void count_arrivals(void)
{
    const struct parked *latest = parking_latest();
    for (const struct parked *parked = latest; parked != stop.seen; parked = parked->next) {
        settle(find((uintptr_t)parked->thread.tid));
        stop.arrivals++;
    }
    stop.seen = latest;
}

static bool has_parked(int tid)
{
    for (const struct parked *parked = stop.seen; parked; parked = parked->next)
        if (parked->thread.tid == tid)
            return true;
    return false;
}

/* Returns how many of the listed threads were not known yet. */
static size_t summon_listed(int requester_tid, reason *why)
{
    size_t before = stop.known.count;
    /* The main thread comes last, so that it takes the signals to the process while others run. */
    for (size_t i = stop.listed.count; i-- > 0 && !*why;) {
        int tid = (int)stop.listed.items[i];
        if (find((uintptr_t)tid) || tid == requester_tid || task_has_tid(tid))
            continue;
        long result = parking_summon(tid);
        if (result != 0 && result != -ESRCH)
            *why =
                result == -EAGAIN ? "too many signals are pending" : "threads cannot be signalled";
        else if (!array_push(&stop.known, (struct known_thread){(uintptr_t)tid, result == 0}))
            *why = NO_MEMORY;
        else
            stop.summoned += result == 0;
    }
    array_sort(stop.known.items, stop.sorted = stop.known.count, sizeof *stop.known.items);
    return stop.known.count - before;
}

static reason question_stragglers(const struct stopped_world *world, uint64_t silence_ns)
{
    /* glibc may have put its own handler in for a moment, which ignores our signals. */
    bool resend = stop_install_handler() && parking_installations() != stop.installations;
    stop.installations = parking_installations();
    for (size_t i = 0; i < stop.known.count; i++) {
        struct known_thread *thread = &stop.known.items[i];
        if (!thread->awaited)
            continue;
        int tid = (int)thread->tid;
        enum thread_state state = thread_state_of(tid, STOP_SIGNAL, world->proc_usable);
        /* It may have parked on an older signal, before it was listed. */
        count_arrivals();
        if (state == THREAD_GONE || task_has_tid(tid) || has_parked(tid)) {
            settle(thread);
        } else if (state != THREAD_BUSY &&
                   silence_ns > (state == THREAD_DEAF ? DEAF_AFTER_NS : MASKED_AFTER_NS)) {
            stop.deaf_tid = tid;
            return DEAF;
        } else if (resend) {
            parking_summon(tid);
        }
    }
    uint64_t patience_ns = world->proc_usable ? GIVE_UP_AFTER_NS : BLIND_GIVE_UP_AFTER_NS;
    return stop.summoned && silence_ns > patience_ns ? "a thread did not stop in time" : NULL;
}

static reason await_summoned(const struct stopped_world *world)
{
    uint64_t heard_ns = os_now_ns(), ask_ns = heard_ns + CURIOUS_AFTER_NS;
    for (count_arrivals(); stop.summoned;) {
        uint32_t before = stop.arrivals;
        parking_await(before + (uint32_t)stop.summoned, ask_ns);
        count_arrivals();
        uint64_t now_ns = os_now_ns();
        if (stop.arrivals != before) {
            heard_ns = now_ns;
            ask_ns = now_ns + CURIOUS_AFTER_NS;
        } else if (now_ns >= ask_ns) {
            reason why = question_stragglers(world, now_ns - heard_ns);
            if (why)
                return why;
            ask_ns = os_now_ns() + CURIOUS_AFTER_NS + (now_ns - heard_ns) / 4;
        }
    }
    return NULL;
}

static reason stop_all(struct stopped_world *world, int requester_tid)
{
    for (int i = 0; i < MOST_LISTINGS; i++) {
        reason why = NULL;
        bool complete = thread_list_load(&stop.listed, world->proc_usable);
        size_t fresh = summon_listed(requester_tid, &why);
        if (why || (why = await_summoned(world)))
            return why;
        if (complete && !fresh)
            return NULL;
    }
    return "the threads cannot be listed";
}

static reason list_stopped(struct stopped_world *world, const struct stopped_thread *requester)
{
    world->threads.count = 0;
    count_arrivals();
    if (!array_reserve(&world->threads, stop.arrivals + 1))
        return NO_MEMORY;
    /* The runner comes last. */
    for (const struct parked *parked = stop.seen; parked; parked = parked->next)
        world->threads.items[world->threads.count++] = parked->thread;
    if (requester)
        world->threads.items[world->threads.count++] = *requester;
    return NULL;
}

static bool blocks_signal(int tid, bool proc_usable)
{
    enum thread_state state = thread_state_of(tid, STOP_SIGNAL, proc_usable);
    return state == THREAD_DEAF || state == THREAD_MASKED;
}

static bool run_on(const struct stopped_world *world, size_t index, void (*body)(void *),
                   void *argument)
{
    int tid = world->threads.items[index].tid;
    if (tid != os_tid())
        return parking_run_on(tid, index + 1 == world->threads.count, body, argument);
    body(argument);
    return true;
}

reason stop_world(struct stopped_world *world, const struct stopped_thread *requester)
{
    world->pid = os_pid();
    world->proc_usable = thread_list_has_proc();
    world->run_on = run_on;
    /* Nobody else need wait for a thread that is known not to come. */
    if (stop.deaf_tid && (!requester || requester->tid != stop.deaf_tid) &&
        blocks_signal(stop.deaf_tid, world->proc_usable))
        return DEAF;
    if (sharers_exist())
        return "another process shares our memory";
    if (!stop_install_handler())
        return "the stop signal cannot be handled";
    stop.known.count = stop.sorted = stop.summoned = stop.arrivals = 0;
    stop.installations = parking_installations();
    stop.seen = NULL;
    stop.deaf_tid = 0;

    parking_open();
    if (!parking_hold_requester())
        requester = NULL;
    reason why = stop_all(world, requester ? requester->tid : 0);
    if (why || (why = list_stopped(world, requester))) {
        parking_cancel_summons();
        parking_release();
    }
    return why;
}

void stop_resume(struct stopped_world *world)
{
    world->threads.count = 0;
    parking_release();
}
