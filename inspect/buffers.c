#include "inspect/buffers.h"

#include "base/os.h"
#include "scan/code/decode.h"

enum { STRUCTURE_BYTES = 256 };

/* AArch64 needs several instructions to name a far place, and these are taken one at a time. */
#if defined(__x86_64__)
enum { PLACES_ARE_PLAIN = true };
#else
enum { PLACES_ARE_PLAIN = false };
#endif

#define UNKNOWN UINTPTR_MAX

/* Takes the place out, and keeps the larger side of it. */
static void exclude(struct range *words, uintptr_t place, size_t bytes)
{
    if (place >= words->end || place + bytes <= words->start)
        return;
    if (size_beyond(place, words->start) > size_beyond(words->end, place + bytes))
        words->end = place;
    else
        words->start = min_size(place + bytes, words->end);
}

/* Takes out the places that one instruction stores to or takes the address of. */
static void exclude_uses(struct range *words, const struct instruction *instruction, uintptr_t sp,
                         uintptr_t fp)
{
    uintptr_t values[CODE_REGISTERS];
    for (size_t i = 0; i < CODE_REGISTERS; i++)
        values[i] = i == UNWIND_SP_COLUMN ? sp : i == UNWIND_FP_COLUMN ? fp : UNKNOWN;
    values[CODE_ZERO] = 0;
    for (size_t i = 0; i < instruction->count; i++) {
        const struct step *step = &instruction->steps[i];
        uintptr_t a = step->a < CODE_REGISTERS ? values[step->a] : UNKNOWN;
        uintptr_t b = step->b < CODE_REGISTERS ? values[step->b] : UNKNOWN;
        if (step->kind == STEP_STORE && a != UNKNOWN)
            exclude(words, a, step->bytes);
        else if (step->kind == STEP_STORE && step->bytes >= sizeof(void *))
            *words = (struct range){0};
        if (step->kind > STEP_LOAD || step->to >= CODE_REGISTERS)
            continue;
        bool is_sum = step->kind == STEP_SUM && a != UNKNOWN && b != UNKNOWN;
        values[step->to] = is_sum ? a + (uintptr_t)step->factor * b + (uintptr_t)step->constant
                           : step->kind == STEP_EXTEND ? a
                                                       : UNKNOWN;
        if (step->to < CODE_GENERAL_REGISTERS && step->to != UNWIND_SP_COLUMN)
            exclude(words, values[step->to], STRUCTURE_BYTES);
    }
}

static struct range unused_words(const struct frame *frame, const struct unwind_rule *rule)
{
    uintptr_t fp =
        rule->base == UNWIND_FROM_FP ? frame->end - (uintptr_t)rule->base_offset : UNKNOWN;
    struct range words = {frame->sp + STRUCTURE_BYTES, frame->end};
    for (size_t i = 0; i < COUNT_OF(unwind_preserved); i++)
        exclude(&words, frame->end + (uintptr_t)rule->saved_offsets[i], sizeof(void *));
    struct instruction instruction;
    for (uintptr_t pc = rule->function.start; pc < rule->function.end && range_bytes(words);
         pc += max_size(instruction.bytes, 1)) {
        code_decode((const uint8_t *)pc, pc, false, &instruction);
        exclude_uses(&words, &instruction, frame->sp, fp);
    }
    return words;
}

/* The compiler moves unlikely calls to a part of their own, which shows none of the stores. */
static bool is_whole_function(const struct module *module, struct range code)
{
    const struct unwind_rule *entry =
        range_bytes(code) ? unwind_rules_find(module, code.start) : NULL;
    return entry && entry->base == UNWIND_FROM_SP && entry->base_offset == sizeof(void *) &&
           os_is_readable(code.start) && os_is_readable(code.end + CODE_LONGEST_BYTES);
}

static struct buffer buffer_in(const struct frame *frame)
{
    uintptr_t call = frame->return_address - 1;
    const struct module *module = modules_at(call);
    const struct unwind_rule *rule = PLACES_ARE_PLAIN && module && !frames_is_runtime(module)
                                         ? unwind_rules_find(module, call)
                                         : NULL;
    if (!rule || rule->base == UNWIND_SAVED || !is_whole_function(module, rule->function))
        return (struct buffer){0};
    return (struct buffer){unused_words(frame, rule), .function = rule->function};
}

void buffers_find(buffer_list *buffers, const struct stopped_thread *thread)
{
    struct frames frames = {0};
    frames_load(&frames, thread);
    uintptr_t lowest = 0;
    for (size_t i = 0; i < frames.list.count; i++) {
        const struct frame *frame = &frames.list.items[i];
        if (frame->sp < lowest || frame->end <= frame->sp + STRUCTURE_BYTES)
            continue;
        struct buffer buffer = buffer_in(frame);
        buffer.outermost_call = frames.list.items[frames.list.count - 1].return_address - 1;
        if (range_bytes(buffer.words) && array_push(buffers, buffer))
            lowest = frame->end;
    }
    frames_release(&frames);
}

bool buffers_may_hold(const struct buffer *buffer, site_id site)
{
    size_t count = sites_frame_count(site);
    for (size_t i = 0; i < count; i++)
        if (range_holds(buffer->function, sites_frame(site, i)->address))
            return true;
    return count == 0 || sites_frame(site, count - 1)->address != buffer->outermost_call;
}
