/* Incremental update, as in collector/cycle.c. Each cell stands for a page.
 *
 * Claims: no reachable block is swept, and a block is swept if nothing at all pointed to it when
 * the cycle began.
 *
 * broken: NO_BARRIER       assertion violated   a black block hides a white one
 * broken: TRACK_LATE       assertion violated   misses what a new block holds before tracking
 * broken: REARM_AFTER_SCAN assertion violated   loses a write between the scan and the rearming
 * broken: CACHED_WHITE     assertion violated   sweeps a slot that is reused after the last stop
 */
bool tracking, written[3];

#define wrote(place) written[place] = tracking
#define returned_to_span(s) mark[s] = NO_MARK

#include "program.pml"

inline scan(place)
{
    word = cell[place];
    d_step { shade(word); word = 0 }
}

inline drain()
{
    do
    :: atomic { grey[0] -> grey[0] = false }; scan(0)
    :: atomic { grey[1] -> grey[1] = false }; scan(1)
    :: else -> break
    od
}

/* A white block is left for the marker to find, or not. */
inline rescan(place)
{
    if
    :: written[place] ->
#ifndef REARM_AFTER_SCAN
       written[place] = false;
#endif
       if
       :: place == GLOBAL || (state[place % SLOTS] == LIVE && mark[place % SLOTS] != WHITE) ->
          scan(place)
       :: else
       fi;
#ifdef REARM_AFTER_SCAN
       written[place] = false
#endif
    :: else
    fi
}

inline rescan_written()
{
#ifndef NO_BARRIER
    rescan(0); rescan(1);
#endif
    rescan(GLOBAL)
}

inline whiten(s)
{
    d_step { mark[s] = (state[s] == LIVE -> WHITE : NO_MARK) }
}

inline unmark_if_cached(s)
{
    d_step { mark[s] = (state[s] == CACHED && mark[s] == WHITE -> NO_MARK : mark[s]) }
}

active proctype collector()
{
    byte word;
    /* A stale pointer in a slot that is freed meanwhile may keep garbage for a cycle. */
    atomic { note_garbage(); was_lost[0] = was_lost[0] && cell[1] != 0; was_lost[1] = false }
#ifndef TRACK_LATE
    tracking = true;
#endif
    whiten(0); whiten(1);
    tracking = true;

    atomic { stopped = true; shade(reg[0]); shade(reg[1]); stopped = false }
    scan(GLOBAL);
    /* Without the skips, an inline's `else` would compete with the other option, and never run. */
    do
    :: skip; rescan_written(); drain()
    :: stopped = true;
       d_step { shade(reg[0]); shade(reg[1]) }
       rescan_written();
       if
       :: stopped = false /* out of time */
       :: skip; drain(); break
       fi
    od;
#ifndef CACHED_WHITE
    unmark_if_cached(0); unmark_if_cached(1);
#endif
    atomic { tracking = false; written[0] = 0; written[1] = 0; written[2] = 0; stopped = false }
    sweep(0); sweep(1);
    assert(!was_lost[0])
}
