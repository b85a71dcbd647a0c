/* Live random bytes point by chance into a queue that loses each node that it dequeues, where one
 * match would keep all that follow.
 * max-rss: 256 */
#include "random.h"

struct node {
    struct node *next;
    char body[4000];
};

static struct node *volatile head, *volatile tail;
static slot live;

int main(void)
{
    live = random_block(64 * MB);
    head = tail = calloc(1, sizeof *head);
    for (int i = 0; i < 150000; i++) {
        struct node *node = written_block(sizeof *node);
        node->next = NULL;
        tail = tail->next = node;
        if (i > 100)
            head = head->next;
    }
}
