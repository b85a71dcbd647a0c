/* A job that gets huge pages ready ahead of a growing heap, where a CPU and memory are to spare. */
#pragma once

/* From slow allocations. */
void ahead_poll(void);
