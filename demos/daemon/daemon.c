/*
 * A pretend service with three memory bugs, for docs/leak-hunting.md to find.
 *
 *   daemon [REQUESTS]
 *
 * It serves about 10,000 made-up requests a second, and stops after REQUESTS or when killed. It
 * goes idle after a million, so that one left running does not fill the machine.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH = 100, BATCH_MICROSECONDS = 10000, MAX_REQUESTS = 1000000, BUCKETS = 4096 };

struct session {
    struct connection *connection;
    int references;
    char state[900];
};

struct connection {
    struct session *session;
    char buffer[700];
};

struct entry {
    struct entry *next;
    long key;
    char *reply;
};

static struct entry **reply_cache;

/* Kept apart from its callers, as a real program's wrapper would be. */
__attribute__((noinline)) static void *allocate(size_t bytes)
{
    void *block = calloc(1, bytes);
    if (!block) {
        perror("daemon");
        exit(1);
    }
    return block;
}

static int parse_request(long number)
{
    enum { HEADER_BYTES = 4000 };
    char *header = allocate(HEADER_BYTES);
    int length = snprintf(header, HEADER_BYTES, "GET /item/%ld", number);
    if (number % 4 == 0)
        return -1; /* Bug 1, a lost block: this path forgets the header. NOLINT(*Malloc) */
    free(header);
    return length;
}

static struct session *open_session(void)
{
    struct session *session = allocate(sizeof *session);
    session->connection = allocate(sizeof *session->connection);
    session->connection->session = session;
    session->references = 2; /* Bug 2, a lost cycle: the connection's reference is never dropped. */
    return session;
}

static void release_session(struct session *session)
{
    if (--session->references > 0)
        return;
    free(session->connection);
    free(session);
}

static void remember_reply(long key)
{
    enum { REPLY_BYTES = 900 };
    if (!reply_cache)
        reply_cache = allocate(BUCKETS * sizeof(void *));
    struct entry *entry = allocate(sizeof *entry);
    entry->key = key;
    entry->reply = allocate(REPLY_BYTES);
    snprintf(entry->reply, REPLY_BYTES, "200 item %ld", key);
    entry->next = reply_cache[key % BUCKETS];
    reply_cache[key % BUCKETS] = entry; /* Bug 3, a growing cache: nothing is ever evicted. */
}

static void serve(long number)
{
    struct session *session = open_session();
    if (parse_request(number) >= 0)
        remember_reply(number);
    release_session(session);
}

int main(int count, char **arguments)
{
    char *end = NULL;
    long requests = count > 1 ? strtol(arguments[1], &end, 10) : MAX_REQUESTS;
    if (count > 2 || (end && *end) || requests < 1) {
        fputs("usage: daemon [REQUESTS]\n", stderr);
        return 2;
    }
    printf("serving as pid %d\n", getpid());
    fflush(stdout);
    for (long number = 1; number <= requests; number++) {
        serve(number);
        if (number % BATCH == 0)
            usleep(BATCH_MICROSECONDS);
    }
    if (count == 1)
        pause();
    return 0;
}
