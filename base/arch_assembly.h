/* For the arch_*.c files: hidden functions and labels, written in assembly. */
#pragma once

#define HIDDEN __attribute__((visibility("hidden")))
#define LABEL(name) ".globl " name "\n.hidden " name "\n" name ":\n"
#define FUNCTION(name, body) \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name \
            ", %function\n" name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name \
            ", . - " name "\n.popsection")
