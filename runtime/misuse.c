#include "runtime/misuse.h"

#include "base/check.h"
#include "base/elf.h"
#include "base/print.h"
#include "inspect/capture.h"
#include "runtime/check.h"
#include "runtime/instance.h"
#include "runtime/pulse.h"

static _Noreturn void refuse(uintptr_t address, const char *function, bool is_double_free,
                             const char *what)
{
    char message[160];
    print_format(message, sizeof message, "%s(%p): %s", function, (void *)address, what);
    check_bad_call(message, address, is_double_free);
    check_fail("%s", message);
}

/* glibc would abort for these too, but without a stack. */
static NOINLINE void refuse_variables(uintptr_t address, const char *function)
{
    capture_site_often(&THE_CALLER);
    if (capture_is_on_stack(address))
        refuse(address, function, false, "invalid pointer: it is on the stack");
    const struct module *module = modules_at(address);
    if (module && module != modules_at((uintptr_t)&instance))
        refuse(address, function, false, "invalid pointer: it is in static memory");
}

void misuse_unless_foreign(uintptr_t address, const char *function)
{
    struct heap *heap = &instance.heap;
    if (!range_holds(heap_range(heap), address)) {
        if (instance.subject.checked && !lock_is_held_here())
            refuse_variables(address, function);
        return;
    }
    size_t index = (address - heap->base) >> CHUNK_SHIFT;
    const struct span *chunk = &heap->spans[index];
    if (span_kind(chunk) == SPAN_FOREIGN && index > 0)
        return;
    struct slot slot;
    bool in_slot = heap_resolve(heap, address, &slot);
    bool in_free_span = span_kind(chunk) == SPAN_FREE || span_kind(chunk) == SPAN_PURGING;
    void *pointer = (void *)address;
    if (in_slot ? slot.start != address : !in_free_span || address % GRANULE_BYTES)
        refuse(address, function, false, "invalid pointer: it is not the start of a block");
    if (in_slot ? state_load(slot.state) & SLOT_RECLAIMED : chunk->reclaimed)
        check_fail("%s(%p): the collector reclaimed this block, as it saw no pointer to it; "
                   "the program may hide pointers, so run it with TRACEGC_OPTIONS=mode=audit",
                   function, pointer);
    refuse(address, function, true, "double free: the block is already free");
}

void misuse_of_condemned(const struct slot *slot, const char *function, const void *caller)
{
    char place[256];
    struct elf_object object;
    if (elf_object_at((uintptr_t)caller, &object)) {
        const struct link_map *module = object.map;
        print_format(place, sizeof place, "%s+0x%lx",
                     module->l_name[0] ? module->l_name : program_invocation_name,
                     (uintptr_t)caller - module->l_addr);
    } else {
        print_format(place, sizeof place, "%p", caller);
    }
    atomic_fetch_and(slot->state, (uint8_t)~SLOT_CONDEMNED);
    audit_add_use(&instance.audit, slot, function, place);
    pulse_evidence(slot, function, capture_site(&THE_CALLER));
}
