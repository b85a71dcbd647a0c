/* What the main library exports for libtracegc-descriptors.so, and for nobody else. */
#pragma once

/* The calling thread has just been given this descriptor. A negative one is ignored. */
__attribute__((visibility("default"))) void __tracegc_note_descriptor(int fd);
