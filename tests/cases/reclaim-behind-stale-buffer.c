/* A long-lived buffer is given memory that once held a pointer to a queue's head, and uses only
 * its start. The queue loses each node that it dequeues, so that one stale word would keep them
 * all. */
#include "case.h"

struct node {
    struct node *next;
    char body[1000];
};
static struct node *volatile head, *volatile tail;
static slot buffer;

NOINLINE static void set_up(size_t size)
{
    for (int i = 0; i < 200; i++)
        free(written_block(size));
    head = tail = calloc(1, sizeof *head);
    slot *scratch = malloc(size);
    for (size_t i = 0; i < size / sizeof *scratch; i++)
        scratch[i] = head;
    free((void *)scratch);
    buffer = memcpy(malloc(size), "GET /", sizeof "GET /");
}

int main(void)
{
    set_up(64 * KB);
    scrub();
    for (long i = 0; i < 700000; i++) {
        struct node *node = written_block(sizeof *node);
        node->next = NULL;
        tail = tail->next = node;
        if (i > 100)
            head = head->next;
    }
}
