/* Snapshot at the beginning, as in collector/cycle.c. The global may lie in shared
 * memory, which the clone sees change, and the clone may be killed.
 *
 * Claims: no reachable block is swept, and all that was garbage in the stop is.
 *
 * broken: NO_COPY          assertion violated   the program cuts the path to a white block
 * broken: WHITEN_LIVE_HEAP assertion violated   sweeps a block allocated after the stop
 * broken: SHARED_IN_CLONE  assertion violated   reads shared memory after it has changed
 * broken: TRUST_DEAD_CLONE assertion violated   sweeps by marks that are not complete
 */
#define wrote(place) skip
#define returned_to_span(s) skip

#include "program.pml"

mtype cloned_state[SLOTS];
byte cloned_cell[SLOTS], saved_root[3];

#ifdef NO_COPY
#define cloned_cell cell
#endif
#ifdef WHITEN_LIVE_HEAP
#define state_to_whiten state
#else
#define state_to_whiten cloned_state
#endif

inline take_snapshot()
{
    d_step {
        cloned_state[0] = state[0]; cloned_state[1] = state[1];
        cloned_cell[0] = cell[0]; cloned_cell[1] = cell[1];
        saved_root[0] = reg[0]; saved_root[1] = reg[1]; saved_root[2] = cell[GLOBAL]
    }
}

inline mark_in_clone()
{
    mark[0] = (state_to_whiten[0] == LIVE -> WHITE : NO_MARK);
    mark[1] = (state_to_whiten[1] == LIVE -> WHITE : NO_MARK);
    d_step { shade(saved_root[0]); shade(saved_root[1]); saved_root[0] = 0; saved_root[1] = 0 }
#ifdef SHARED_IN_CLONE
    d_step { shade(cell[GLOBAL]) }
#else
    d_step { shade(saved_root[2]); saved_root[2] = 0 }
#endif
    do
    :: d_step { grey[0] -> grey[0] = false; shade(cloned_cell[0]) }
    :: d_step { grey[1] -> grey[1] = false; shade(cloned_cell[1]) }
    :: !grey[0] && !grey[1] -> complete = true; break
    :: break /* killed */
    od
}

active proctype collector()
{
    bool complete;
    atomic { stopped = true; note_garbage(); take_snapshot(); stopped = false }
    mark_in_clone();
#ifdef TRUST_DEAD_CLONE
    complete = true;
#endif
    if
    :: complete -> sweep(0); sweep(1); assert(!was_lost[0] && !was_lost[1])
    :: else
    fi
}
