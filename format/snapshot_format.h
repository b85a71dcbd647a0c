/*
 * The heap snapshot: what the library writes and the command reads. docs/formats.md is its manual.
 *
 *   file   = magic, u32 version, record..., END record
 *   record = u32 tag, u32 payload length, payload, u32 checksum
 *
 * u32 is little-endian. A checksum is zlib's CRC-32 of every earlier byte of the file, checksums
 * left out, so a lost or reordered record shows too. In a payload a number is unsigned LEB128 and
 * a string is a number of bytes followed by them. Nothing is ever written twice, so a snapshot can
 * go down a socket.
 *
 * [extensible]  A reader skips tags that it does not know and fields after the last that it knows.
 *               Only a change that an older reader would misread raises the version.
 * [any-order]   PROCESS comes first and END last. The rest may come in any order and refer ahead,
 *               except that HEAP records are in address order.
 * [graph-only]  Sizes, addresses and references, to blocks and to vtables, are stored. The other
 *               contents of blocks never are.
 * [all-blocks]  Every allocated block is listed, reachable or not. The reader works out which are
 *               lost, from the roots and the edges.
 */
#pragma once

#define SNAPSHOT_MAGIC "TGCSNAP\n"

enum {
    SNAPSHOT_MAGIC_BYTES = 8,
    SNAPSHOT_VERSION = 1,
    SNAPSHOT_MAX_PAYLOAD_BYTES = 1 << 16,
    SNAPSHOT_MAX_STRING_BYTES = 1 << 12, /* writers cut longer strings */
    SNAPSHOT_MAX_FRAMES = 256,           /* in one site */
};

/* Each comment lists the payload. Fields in quotes are strings, and the others are numbers. */
enum snapshot_tag {
    /* Empty. */
    SNAPSHOT_END = 0,

    /* pid, parent pid, time (ns since 1970), enum snapshot_process_flag bits, mean bytes between
     * samples (0 if there are no stacks, 1 if every block has one), "executable", "command line" */
    SNAPSHOT_PROCESS = 1,

    /* "reason". The roots or blocks may be partial, so nothing can be called lost or clean. */
    SNAPSHOT_INCOMPLETE = 2,

    /* "name", value. Names are lower case and end in their unit, if any: _bytes or _ns. */
    SNAPSHOT_COUNTER = 3,

    /* "name", "value". A statistic that is a word, such as the marking method. */
    SNAPSHOT_SETTING = 4,

    /* lower bound (ns), upper bound (ns), count. One bucket of the stall histogram, ascending. */
    SNAPSHOT_STALLS = 5,

    /* "reason", cycles skipped for it, 1 if it still holds or else 0 */
    SNAPSHOT_STAND_DOWN = 6,

    /* id (not 0), enum snapshot_module_flag bits, start, end, load bias, "build id" (raw), "path"
     */
    SNAPSHOT_MODULE = 7,

    /* id (not 0), frame count, then for each frame, innermost first: module id, return address.
     * With module 0 the reader finds the module by address, preferring one that is still loaded.
     * The first frame is the caller of the allocation function. Then, optionally, "test": the one
     * that was marked at the time. */
    SNAPSHOT_SITE = 8,

    /* site id (0 for blocks that were not sampled), 1 if indirectly lost or else 0, blocks, bytes,
     * estimated blocks, estimated bytes, optionally the heads of lost cycles among the blocks.
     * Blocks that earlier cycles reclaimed. Every such block is in the blocks and bytes of exactly
     * one record; the estimates sum the samples' weights. */
    SNAPSHOT_RECLAIMED = 9,

    /* Entries up to the end of the payload. The low bit of an entry's first number gives its kind:
     *   block: (address - previous block's address) << 1, enum snapshot_block_flag bits, slot
     *          bytes, then the fields that the flags announce, in the flags' order
     *   edge:  zigzag(target block's address - this block's address) << 1 | 1, offset of the word
     * Edges belong to the latest block, which may be in an earlier record. An edge or root whose
     * target is not the address of a listed block is ignored, but see SNAPSHOT_BLOCK_VTABLE. */
    SNAPSHOT_HEAP = 10,

    /* Entries up to the end of the payload, each: enum snapshot_root_kind, target block's address,
     * address of the word (0 if it has none), owner, detail, code address. Unused fields are 0. */
    SNAPSHOT_ROOTS = 11,

    /* thread id, "name" */
    SNAPSHOT_THREAD = 12,

    /* start, end, "path or label". Names a mapping that holds roots. */
    SNAPSHOT_MAPPING = 13,

    /* id, bytes in use, bytes mapped, collections, "name" */
    SNAPSHOT_PRECISE_HEAP = 14,

    /* "text". Pieces that join up to what __lsan_default_suppressions() returned. */
    SNAPSHOT_SUPPRESSIONS = 15,

    /* The command appends the next two, so that the file needs no binaries later.
     *
     * module id, address, frame count, then for each frame, innermost inlined one first:
     * "function", "file", line. The address is one before the return address. Then, optionally, for
     * each frame: "linkage name", "compiler". */
    SNAPSHOT_CODE_SYMBOL = 16,

    /* start, bytes, "name". A variable that holds roots, or a vtable. */
    SNAPSHOT_DATA_SYMBOL = 17,

    /* site id, blocks and bytes allocated, blocks and bytes held at the heap's peak */
    SNAPSHOT_SITE_USE = 18,

    /* "message", 1 for a double free or else 0, then the site ids of this call, the first free and
     * the allocation, each 0 if unknown. The process is about to abort. */
    SNAPSHOT_BAD_CALL = 19,

    /* number, site id (0 if unknown), "target". A descriptor that the process has left open. */
    SNAPSHOT_DESCRIPTOR = 20,

    /* start, bytes. Pages that are on the shelf and not in RAM. They come in address order. */
    SNAPSHOT_SHELVED = 21,

    /* time (ms since the process began), then bytes: the heap's, in use, live, reclaimed, resident,
     * and resident but anonymous. The last two are 0 if unknown. In the order of time. */
    SNAPSHOT_MOMENT = 32,

    /* site id, blocks, bytes, estimated blocks, estimated bytes. In a summary: the samples that are
     * still allocated, reachable or not. */
    SNAPSHOT_HELD = 33,

    /* "use", count, bytes of the first block, site id of the allocation, site id of the use. The
     * audit saw the program use a condemned block. A site is 0 if unknown. */
    SNAPSHOT_EVIDENCE = 34,
};

enum snapshot_process_flag {
    SNAPSHOT_PROCESS_EXACT = 1 << 0,    /* every block has its requested size and its stack */
    SNAPSHOT_PROCESS_AT_EXIT = 1 << 1,  /* taken as the process ended */
    SNAPSHOT_PROCESS_NO_GRAPH = 1 << 2, /* statistics only */
    SNAPSHOT_PROCESS_SUMMARY = 1 << 8,  /* beside NO_GRAPH: with the largest sites, for a record */
};

enum snapshot_module_flag {
    SNAPSHOT_MODULE_EXECUTABLE = 1 << 0,
    SNAPSHOT_MODULE_UNLOADED = 1 << 1,
    SNAPSHOT_MODULE_LOADER = 1 << 2, /* ld.so */
};

enum snapshot_block_flag {
    SNAPSHOT_BLOCK_REQUESTED = 1 << 0, /* field: bytes requested */
    SNAPSHOT_BLOCK_SITE = 1 << 1,      /* field: site id */
    SNAPSHOT_BLOCK_WEIGHT = 1 << 2,    /* field: bytes that this sample stands for; else its own */
    SNAPSHOT_BLOCK_IGNORED = 1 << 3,   /* __lsan_ignore_object or __lsan_disable: acts as a root */
    SNAPSHOT_BLOCK_VTABLE = 1 << 4,    /* its first edge leads to what may be a C++ vtable */
};

enum snapshot_root_kind {
    SNAPSHOT_ROOT_OTHER = 0,
    SNAPSHOT_ROOT_GLOBAL = 1, /* the reader finds the module and variable by address */
    /* Owner: thread id. Detail: the frame's depth from 1, or 0 if unknown. Code address: a return
     * address in the frame's function. */
    SNAPSHOT_ROOT_STACK = 2,
    SNAPSHOT_ROOT_REGISTER = 3, /* as for a stack */
    /* Owner: thread id. Detail and code address, if known: the module id, and the word's offset in
     * that module's thread-local block. */
    SNAPSHOT_ROOT_THREAD_LOCAL = 4,
    SNAPSHOT_ROOT_MAPPING = 5,      /* owner: the mapping's start */
    SNAPSHOT_ROOT_KERNEL = 6,       /* epoll data, a timer's value, bytes in a pipe */
    SNAPSHOT_ROOT_PRECISE_HEAP = 7, /* owner: the heap's id */
    SNAPSHOT_ROOT_KEPT = 8,         /* the program asked us to keep the block */
    SNAPSHOT_ROOT_RANGE = 9,        /* owner: the start of a range that the program registered */
    SNAPSHOT_ROOT_RUNTIME = 10,     /* held by libc or the loader for the program */
};
