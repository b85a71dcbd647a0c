/* How the threads of a precise heap stop for a collection, as in collector/precise/threads.c. Each
 * thread uses the heap, polls, steps out and collects, in any order, and may end. Attaching is the
 * same as stepping in, and detaching as stepping out.
 *
 * Claims: no thread uses the heap during a collection, there is one collection at a time, nobody
 * waits for ever, and a parked thread runs before the next collection does.
 *
 * broken: STEP_IN_BLINDLY  invalid end state    runs on, unasked, while the collector waits
 * broken: STEP_IN_UNLOCKED assertion violated   uses the heap in mid-collection
 * broken: SILENT_STEP_OUT  invalid end state    the collector is never told that all have stopped
 * broken: STOP_OVER_STOP   assertion violated   takes another's request to stop for its own
 * broken: PARKED_WAKE_LATE assertion violated   a thread that only collects starves the others
 */
#define THREADS 3

mtype = { OUT, RUNNING, PARKED };
mtype state[THREADS] = OUT;
byte running;
bool locked, stopping, stop_requested[THREADS];

/* A bit for each thread that sleeps on the condition variable. */
byte on_stopped, on_resumed;

/* For the claims. */
byte collectors;
bool collecting, owed_a_turn[THREADS];

byte i; /* only within a d_step */

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }

inline wait(sleepers)
{
    atomic { sleepers = sleepers | 1 << _pid; unlock() }
    atomic { !(sleepers & 1 << _pid) && !locked -> locked = true }
}

inline wake(sleepers) { sleepers = 0 }

inline count_as(who, next)
{
    running = running + (next == RUNNING) - (state[who] == RUNNING);
    state[who] = next
}

inline set_state(next)
{
    d_step {
        count_as(_pid, next);
        if
#ifdef SILENT_STEP_OUT
        :: stopping && !running && next != OUT -> wake(on_stopped)
#else
        :: stopping && !running -> wake(on_stopped)
#endif
        :: else
        fi
    }
}

inline park()
{
    set_state(PARKED);
#ifdef PARKED_WAKE_LATE
    do :: stopping -> wait(on_resumed) :: else -> break od;
    set_state(RUNNING);
#else
    do :: state[_pid] == PARKED -> wait(on_resumed) :: else -> break od;
#endif
    owed_a_turn[_pid] = false
}

inline yield() { if :: stopping -> park() :: else fi }

inline stop()
{
#ifndef STOP_OVER_STOP
    do :: stopping -> park() :: else -> break od;
#endif
    set_state(PARKED);
    d_step {
        stopping = true;
        collectors++;
        assert(collectors == 1);
        for (i : 0 .. THREADS - 1) { stop_requested[i] = true }
        i = 0
    }
    do :: running -> wait(on_stopped) :: else -> break od
}

inline resume()
{
    d_step {
        stopping = false;
        collectors--;
        for (i : 0 .. THREADS - 1) {
            stop_requested[i] = false;
            assert(!owed_a_turn[i]);
            owed_a_turn[i] = state[i] == PARKED && i != _pid;
            if
#ifdef PARKED_WAKE_LATE
            :: i == _pid -> count_as(i, RUNNING)
#else
            :: state[i] == PARKED -> count_as(i, RUNNING)
#endif
            :: else
            fi
        }
        i = 0;
        wake(on_resumed)
    }
}

inline step_in()
{
#ifdef STEP_IN_UNLOCKED
    set_state(RUNNING)
#else
    lock();
    set_state(RUNNING);
#ifdef STEP_IN_BLINDLY
    stop_requested[_pid] = false;
#else
    yield();
#endif
    unlock()
#endif
}

inline step_out() { lock(); set_state(OUT); unlock() }

active [THREADS] proctype thread()
{
    step_in();
    do
    :: assert(!collecting)
    :: step_out(); step_in()
    :: lock(); stop(); collecting = true; collecting = false; resume(); unlock()
    :: step_out(); break
    :: skip; /* A loop that polls, which a waiting collector can end only by asking. */
       if
       :: stop_requested[_pid] -> lock(); yield(); unlock()
       :: !stopping
       fi
    od
}
