/* The lock under which a program reads hidden pointers, or changes what a mark procedure reads. */
#pragma once

#include "gc/interface.h"

void alloc_lock_start(struct collector *collector);
