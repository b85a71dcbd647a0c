/* Debug sections that are compressed with zstd, which libdw reads only from version 0.189. */
#pragma once

#include <elfutils/libdw.h>

/* The DWARF of an unpacked copy, kept until exit. Null if the file has no such section. */
Dwarf *zstd_sections_unpack(Elf *elf);
