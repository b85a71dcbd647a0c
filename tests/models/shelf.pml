/* The handover of a page to the shelf, as in collector/shelf/handover.c, and the calls that may
 * cross it, as in collector/shelf/calls.c. The disk may refuse a write, and says so at the sync.
 *
 * Claims: every read gives what the program last wrote, or zero after MADV_DONTNEED; a touch always
 * finds its page; and nothing that was written to locked memory reaches the disk.
 *
 * broken: NO_COMPARE    assertion violated   loses a write between the copy and the stop
 * broken: NO_STOP       assertion violated   loses a write between the comparison and the mapping
 * broken: NO_SYNC       assertion violated   maps a page that the disk never took: SIGBUS
 * broken: NO_HOLD       assertion violated   MADV_DONTNEED meets the file, and brings its bytes back
 * broken: NO_WRITE_LOCK assertion violated   copies a page that has just been locked
 */
#define SECRET 3
#define NOTHING 9

bool stopped;
/* The kernel's. With the file mapped, `own` is a private copy of the page, or NOTHING. */
byte own = 1, cached = NOTHING, on_disk = NOTHING;
bool mapped, locked;
/* The shelf's. */
bool calm, writing;
byte callers;
/* What the program should find. */
byte expected = 1;

#define contents (own != NOTHING -> own : (cached != NOTHING -> cached : on_disk))

inline hold()
{
#ifndef NO_HOLD
    callers++;
    calm = false;
#endif
#ifndef NO_WRITE_LOCK
    !writing
#endif
}

inline release()
{
#ifndef NO_HOLD
    callers--
#else
    skip
#endif
}

active proctype program() provided (!stopped)
{
    byte value;
end:
    do
    :: assert(contents == expected)
    :: d_step { value = (locked -> SECRET : expected % 2 + 1); own = value; expected = value; value = 0 }
    :: !locked -> /* MADV_DONTNEED */
        hold();
        d_step { if :: mapped -> mapped = false; own = 0 :: else fi }
        d_step { own = (mapped -> NOTHING : 0); expected = 0 }
        release()
    :: !locked -> /* mlock(), which first has the page restored in a stop */
        hold();
        d_step { own = contents; mapped = false }
        locked = true;
        release()
    od
}

active proctype collector()
{
    bool plain, good;
    calm = true;
    if :: callers > 0 -> calm = false :: else fi;
    plain = !locked;

    writing = true;
    good = calm && plain;
    if :: good -> cached = contents; assert(cached != SECRET) :: else fi;
    writing = false;

    if
    :: on_disk = cached
    :: /* an I/O error */
#ifndef NO_SYNC
        good = false
#else
        skip
#endif
    fi;

#ifndef NO_STOP
    stopped = true;
#endif
#ifndef NO_COMPARE
    good = good && cached == own;
#endif
    if :: good && calm -> d_step { own = NOTHING; mapped = true } :: else fi;
    stopped = false;
    cached = NOTHING
}
