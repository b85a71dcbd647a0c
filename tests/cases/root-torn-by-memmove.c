/* A byte buffer with pointers in it gains and loses a one-byte prefix through memmove. A thread
 * stopped inside the move leaves one pointer in two halves. */
#include "case.h"

enum { RECORDS = 20000 };
struct __attribute__((packed)) record {
    char kind;
    void *block;
};
static char *buffer;

static void insert_and_remove_prefix(void)
{
    memmove(opaque(buffer + 1), buffer, RECORDS * sizeof(struct record));
    memmove(opaque(buffer), buffer + 1, RECORDS * sizeof(struct record));
}

int main(void)
{
    struct record *records = calloc(RECORDS + 1, sizeof *records);
    buffer = (char *)records;
    for (int i = 0; i < RECORDS; i++)
        records[i].block = make_block(8 * i + i % 4);
    repeat(insert_and_remove_prefix);
    for (int round = 0; round < 6; round++)
        churn();
    finish();
    for (int i = 0; i < RECORDS; i++)
        check_and_free(records[i].block, 8 * i + i % 4);
}
