/* A leak that no collector may free. It remembers every order for ever, but looks up only recent
 * ones, and an old one now and then. It fails if any order has changed.
 *
 *   growing-table [ORDERS]    each takes a kilobyte; the default is 1,500,000 */
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 20, RECENT = 5000, REQUEST_BYTES = 700 };

struct order {
    struct order *next;
    long id;
    char state[960];
};

static struct order *table[BUCKETS];

static void look_up(long id)
{
    const struct order *order = table[id % BUCKETS];
    while (order && order->id != id)
        order = order->next;
    if (!order || order->state[(size_t)id % sizeof order->state] != (char)id)
        exit(1);
}

int main(int count, char **arguments)
{
    long orders = count > 1 ? strtol(arguments[1], NULL, 10) : 1500000;
    for (long id = 0; id < orders; id++) {
        char *volatile request = malloc(REQUEST_BYTES);
        struct order *order = malloc(sizeof *order);
        if (!request || !order)
            abort();
        memset(request, 1, REQUEST_BYTES);
        order->next = table[id % BUCKETS];
        order->id = id;
        memset(order->state, (char)id, sizeof order->state);
        table[id % BUCKETS] = order;
        look_up(id - random() % (id < RECENT ? id + 1 : RECENT));
        if (id % 1000 == 0)
            look_up(random() % (id + 1));
        free(request);
    }
}
