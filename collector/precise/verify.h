/* The heap checker. It walks what the roots lead to with a visited set of its own, moves nothing,
 * and shares no code with the tracing loop. */
#pragma once

#include "collector/precise/heap.h"

/* Needs the threads stopped. Aborts at a fault. If memory is too short to look, it finds none. */
void precise_verify_or_die(struct thread *thread);
/* Receives each slot that is visited while `heap->verifier` is set. */
void precise_verify_slot(struct precise_heap *heap, const void *slot);
