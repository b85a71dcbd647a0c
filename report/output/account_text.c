#include "report/output/account_text.h"

#include "report/support/text.h"

const char *account_text_size(uint64_t bytes)
{
    return bytes == UNKNOWN ? "unknown" : text_size(bytes);
}

static const char *number_text(uint64_t number)
{
    return number == UNKNOWN ? "unknown" : text_number(number);
}

static const char *explain(const struct account *account, enum part part)
{
    bool unknown = account->bytes[part] == UNKNOWN;
    bool knows_heap = account->bytes[PART_FREE] != UNKNOWN;
    if (part == PART_LIVE && knows_heap)
        return unknown ? "no cycle has been completed"
               : account->age_ns == UNKNOWN
                   ? "as of the last cycle"
                   : text_format("as of a cycle %s earlier", text_duration(account->age_ns));
    if (part == PART_LOST && knows_heap)
        return unknown ? "`tracegc leaks` looks for it" : "condemned by the audit";
    if (unknown)
        return "the process could not measure it";
    if (part == PART_UNEXAMINED)
        return "no cycle has examined it yet";
    return part == PART_OTHER_ANONYMOUS ? "mmap, other allocators, variables" : "";
}

static bool is_shown(const struct account *account, enum part part)
{
    uint64_t bytes = account->bytes[part];
    return (part != PART_UNATTRIBUTED && part != PART_UNEXAMINED) || (bytes && bytes != UNKNOWN);
}

void account_text_write(const struct page *page, const struct account *account, const char *remark)
{
    uint64_t total = account->resident_bytes;
    page_put(page, INK_STRONG, "\nResident memory: %s", account_text_size(total));
    page_put(page, INK_PLAIN, "%s\n", remark);
    for (enum part part = 0; part < PART_COUNT; part++) {
        uint64_t bytes = account->bytes[part];
        if (!is_shown(account, part))
            continue;
        const char *share = bytes == UNKNOWN || total == UNKNOWN || total == 0
                                ? ""
                                : text_format("%.0f%%", 100.0 * (double)bytes / (double)total);
        page_put(page, INK_PLAIN, "  %-25s %10s", account_part_label(part),
                 account_text_size(bytes));
        if (*share || *explain(account, part))
            page_put(page, INK_PLAIN, " %4s", share);
        if (*explain(account, part))
            page_put(page, INK_FAINT, "  %s", explain(account, part));
        page_put(page, INK_PLAIN, "\n");
    }
    page_put(page, INK_PLAIN, "  Swapped out: %s. Open descriptors: %s.\n",
             account_text_size(account->swapped_bytes), number_text(account->descriptors));
}

static void put_change(const struct page *page, enum ink ink, const char *label, uint64_t old,
                       uint64_t new, const char *(*format)(uint64_t))
{
    const char *change = old == UNKNOWN || new == UNKNOWN ? "unknown"
                         : new < old                      ? text_format("-%s", format(old - new))
                                                          : text_format("+%s", format(new - old));
    page_put(page, ink, "%11s %11s %10s  %s\n", change, "", format(new), label);
}

void account_text_write_change(const struct page *page, const struct account *old,
                               const struct account *new)
{
    page_put(page, INK_PLAIN, "\n");
    if (old->resident_bytes == UNKNOWN && new->resident_bytes == UNKNOWN) {
        page_put(page, INK_FAINT, "Resident memory is unknown: neither snapshot has it.\n");
        return;
    }
    put_change(page, INK_STRONG, "resident memory", old->resident_bytes, new->resident_bytes,
               account_text_size);
    for (enum part part = 0; part < PART_COUNT; part++)
        if (is_shown(old, part) || is_shown(new, part))
            put_change(page, INK_PLAIN, text_format("  %s", account_part_label(part)),
                       old->bytes[part], new->bytes[part], account_text_size);
    put_change(page, INK_PLAIN, "swapped out", old->swapped_bytes, new->swapped_bytes,
               account_text_size);
    put_change(page, INK_PLAIN, "open descriptors", old->descriptors, new->descriptors,
               number_text);
}
