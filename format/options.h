/* TRACEGC_OPTIONS: key=value:key=value. One table drives the parser, the help and the flags of the
 * command. Nothing here allocates. docs/options.md is the user's reference. */
#pragma once

#include "base/bits.h"

enum mode { MODE_COLLECT, MODE_AUDIT, MODE_OFF, MODE_SHELVE };
/* Users ask for marking in a clone as "snapshot". In the source that word means the file alone. */
enum marking { MARKING_AUTO, MARKING_STOP, MARKING_INCREMENTAL, MARKING_CLONE };
enum rings { RINGS_IDLE, RINGS_TRUST };
/* Of lost blocks from malloc(), in libtracegc-gc alone. */
enum malloc_fate { MALLOC_KEEP, MALLOC_RECLAIM };

/* A piece of the parsed text, which has no zero byte of its own at the end. */
struct option_text {
    const char *start;
    size_t length;
};

struct options {
    enum mode mode;
    enum marking marking;
    enum rings rings;
    struct option_text exclude;
    enum malloc_fate malloc;
    size_t stress_bytes; /* 0 for none */
    size_t limit_bytes;  /* 0 for none */
    size_t sample_bytes; /* the least mean between two samples: 0 for none, 1 for all */
    bool stats, leaks, verify, help;
    bool log_cycles;
    bool supervised; /* by `tracegc audit`, which gives the verdict and wants more cycles */
    struct option_text record;
    struct option_text log, shelf;
    size_t shelf_limit_bytes; /* SIZE_MAX for none */
};

#define OPTIONS_DEFAULT \
    ((struct options){.sample_bytes = 16 * KIB, \
                      .shelf = {"/var/tmp", sizeof "/var/tmp" - 1}, \
                      .shelf_limit_bytes = SIZE_MAX})

enum option_kind { OPTION_SWITCH, OPTION_SIZE, OPTION_CHOICE, OPTION_TEXT };

struct option_entry {
    const char *name;
    enum option_kind kind;
    size_t offset;      /* of its field in struct options */
    const char *values; /* as the help shows them; a choice lists its enum's names, split by '|' */
    const char *help;   /* NULL for one that only the command sets */
};

/* Ends with an entry whose name is NULL. */
extern const struct option_entry options_table[];

/* Returns NULL, or else what the value should have been, and then the field is unchanged. */
const char *options_set(struct options *options, const struct option_entry *entry,
                        struct option_text value);

typedef void options_complaint_fn(void *argument, const char *line);

/* Applies each good setting in turn. Each bad one goes to complain(), unless that is NULL. */
void options_parse(struct options *options, const char *text, options_complaint_fn *complain,
                   void *argument);

/* The defaults, changed by the text, which may be NULL. Prints the help, opens the log and
 * complains there. */
void options_load(struct options *options, const char *text);

const char *options_mode_name(enum mode mode);
const char *options_marking_name(enum marking marking);
