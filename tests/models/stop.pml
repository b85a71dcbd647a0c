/* The stop protocol of scan/threads/stop.c and scan/threads/parking.c, over two stops. Meanwhile threads start
 * and exit, and the first stop may be given up with its signals still on their way.
 *
 * Claims: once a stop succeeds, no thread runs the program until it is resumed; an errand is run;
 * and in the end no thread is left parked.
 *
 * broken: ONE_LISTING      assertion violated   misses a thread that starts during the stop
 * broken: COUNT_AFTER_ONLY assertion violated   trusts a listing from which an exit hid a thread
 * broken: LIST_LEFT_OPEN   invalid end state    a late signal parks its thread for ever
 * broken: NEWS_READ_LATE   invalid end state    a thread sleeps through its release
 */
#define THREADS 3
#define LEAVER 1 /* the thread that may exit */
#define CHILD 2  /* the one that starts late */
#define NONE 254
#define CLOSED 255

mtype = {UNBORN, ALIVE, ZOMBIE, GONE, UNKNOWN, SUMMONED, SETTLED};

/* The kernel's. */
mtype life[THREADS];
byte pending[THREADS];
bool in_handler[THREADS], asleep[THREADS], is_runner[THREADS];

/* parking.c's. */
byte latest = CLOSED, next[THREADS], news, errand = NONE;
bool released[THREADS];

/* stop.c's. */
mtype standing[THREADS] = UNKNOWN;
bool listed[THREADS], arrived[THREADS];

#define is_listable(t) (life[t] == ALIVE || life[t] == ZOMBIE)
#define link_count (is_listable(0) + is_listable(1) + is_listable(2))
#define may_give_up (round == 1)
#define runs(t) (life[t] == ALIVE && !in_handler[t])
#define is_awaited(t) (standing[t] == SUMMONED)
#define can_settle(t) (is_awaited(t) && (arrived[t] || life[t] != ALIVE))

inline park()
{
    do
    :: atomic { next[self] = latest }
       atomic {
           if
           :: next[self] == CLOSED -> goto leave
           :: next[self] != CLOSED && latest == next[self] ->
              latest = self; arrived[self] = true; is_runner[self] = (next[self] == NONE);
              break
           :: else
           fi
       }
    od;
    do
    ::
#ifndef NEWS_READ_LATE
       seen = news;
#endif
       if :: released[self] -> break :: else fi;
#ifdef NEWS_READ_LATE
       seen = news;
#endif
       if :: errand == self -> errand = NONE :: else fi;
       atomic { asleep[self] = (news == seen); seen = 0 }
       !asleep[self]
    od;
leave:
    atomic { released[self] = false; is_runner[self] = false; next[self] = 0; seen = 0; in_handler[self] = false }
}

proctype thread(byte self)
{
    byte seen;
end_unborn:
    life[self] == ALIVE;
end_running:
    do
    :: atomic { pending[self] -> pending[self]--; in_handler[self] = true }
       park()
    :: atomic { self == LEAVER && life[CHILD] == UNBORN -> life[CHILD] = ALIVE }
    :: atomic { self == LEAVER -> life[self] = ZOMBIE }
       life[self] = GONE;
       break
    od
}

inline announce(everyone)
{
    news++;
    atomic {
        for (t : 0 .. THREADS - 1) {
            asleep[t] = asleep[t] && !everyone && !is_runner[t]
        }
    }
}

/* /proc/self/task goes on by position, so an exit behind that position makes it skip a thread. */
inline list_threads()
{
    atomic { before = link_count }
    do
    :: atomic {
           t = 0; at = 0;
           do
           :: t < THREADS && !(is_listable(t) && at == count) -> at = at + is_listable(t); t++
           :: else -> break
           od;
           at = 0;
           if :: t == THREADS -> break :: else -> listed[t] = true; count++ fi
       }
    od;
#ifdef COUNT_AFTER_ONLY
    before = 0;
#endif
    atomic { complete = (before <= count && link_count <= count); before = 0; count = 0 }
}

inline summon_listed()
{
    fresh = false;
    for (t : 0 .. THREADS - 1) {
        atomic {
            if
            :: listed[t] && standing[t] == UNKNOWN ->
               fresh = true;
               if
               :: life[t] == GONE -> standing[t] = SETTLED
               :: else -> standing[t] = SUMMONED; pending[t]++
               fi
            :: else
            fi;
            listed[t] = false
        }
    }
}

inline await_summoned()
{
    do
    :: atomic { can_settle(0) -> standing[0] = SETTLED }
    :: atomic { can_settle(1) -> standing[1] = SETTLED }
    :: atomic { can_settle(2) -> standing[2] = SETTLED }
    :: !is_awaited(0) && !is_awaited(1) && !is_awaited(2) -> break
    :: atomic { may_give_up -> pending[0] = 0; pending[1] = 0; pending[2] = 0 }
       goto resume
    od
}

inline run_errand()
{
    atomic {
        t = latest;
        do :: next[t] != NONE -> t = next[t] :: else -> break od;
        errand = t
    }
    announce(false);
    errand == NONE
}

inline release()
{
#ifdef LIST_LEFT_OPEN
    atomic { t = latest; latest = NONE }
#else
    atomic { t = latest; latest = CLOSED }
#endif
    do
    :: t == NONE -> break
    :: else -> atomic { at = next[t]; released[t] = true; t = at; at = 0 }
    od;
    announce(true)
}

init
{
    byte round, t, at, before, count;
    bool complete, fresh;
    atomic {
        life[0] = ALIVE; life[LEAVER] = ALIVE; life[CHILD] = UNBORN;
        run thread(0); run thread(LEAVER); run thread(CHILD)
    }
    for (round : 1 .. 2) {
        atomic {
            for (t : 0 .. THREADS - 1) { arrived[t] = false }
            latest = NONE
        }
        do
        :: list_threads();
           summon_listed();
           await_summoned();
#ifdef ONE_LISTING
           break
#else
           if :: complete && !fresh -> break :: else fi
#endif
        od;
        assert(!runs(0) && !runs(1) && !runs(2));
        if :: round == 2 -> run_errand() :: else fi;
        assert(!runs(0) && !runs(1) && !runs(2));
resume:
        atomic {
            for (t : 0 .. THREADS - 1) { standing[t] = UNKNOWN }
            complete = false; fresh = false
        }
        release()
    }
}
