/* Reading ELF: the objects that the loader has mapped, and the symbols in a file. Nothing here
 * takes a lock, the loader's included, or allocates. */
#pragma once

#include "base/bits.h"

#include <link.h>

struct elf_object {
    const struct link_map *map;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

/* False if no object with readable headers is loaded at the address. */
bool elf_object_at(uintptr_t address, struct elf_object *object);
/* How that is done before glibc 2.35. It misses what dlmopen() has loaded. */
bool elf_search_objects(uintptr_t address, struct elf_object *object);
/* Where the object's segments of this type lie, from the first to the last. Empty if it has none.
 */
struct range elf_extent(const struct elf_object *object, uint32_t type);
/* Empty if it has none. */
struct range elf_build_id(const struct elf_object *object);
/* Changes a word of the object, and leaves its page protected as the loader did. */
bool elf_overwrite(const struct elf_object *object, uintptr_t address, uintptr_t value);

/* An entry of the dynamic section, as a number or as the address of a table. 0 if it is absent. */
uintptr_t elf_dynamic(const struct link_map *map, long tag);
const void *elf_table(const struct link_map *map, long tag);

/* Dynamic symbols: how many there are, and the default version of one that the object defines. */
uint32_t elf_symbol_count(const struct link_map *map);
const Elf64_Sym *elf_find_symbol(const struct link_map *map, const char *name);

/* A global symbol in the full table of a file with this entry point, whatever the bytes hold. */
const Elf64_Sym *elf_find_in_file(struct range file, uintptr_t entry, const char *name);
