/* Noting what the program does to the pages of its own blocks.
 *
 * glibc maps each big block by itself, so a program may free one with a guard page still in it, a
 * file mapped over it, or still hidden from fork. Such a block gets fresh pages when it is freed.
 */
#pragma once

/* Before any system call that the program makes. Most are of no interest. */
void protection_note_call(long number, const long arguments[6]);
