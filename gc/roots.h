/* The roots that a program for libgc adds, or pushes when it is asked. */
#pragma once

#include "gc/interface.h"

/* While a function of the program's is marking, in a stop: whom it pushes to. Otherwise NULL. */
extern __attribute__((visibility("hidden"))) struct tracegc_marker *roots_marker;

void roots_start(struct collector *collector);
