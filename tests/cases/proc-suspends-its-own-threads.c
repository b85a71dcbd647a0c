/* The program stops its threads with a signal, as other collectors and profilers do. One may be
 * inside malloc then, while another waits for a cycle. */
#include "case.h"

#include <semaphore.h>

enum { WORKERS = 3, ROUNDS = 400, PATIENCE_S = 10 };

static sem_t suspended, resumed;
static _Atomic int round_number, finished;

static void suspend(UNUSED int number)
{
    int saved_errno = errno, seen = round_number;
    sem_post(&suspended);
    while (round_number == seen)
        usleep(100);
    sem_post(&resumed);
    errno = saved_errno;
}

static void *work(void *collects)
{
    while (!finished) {
        if (collects) {
            leak(MB);
            collect();
        } else {
            free(opaque(malloc(20 * KB)));
        }
    }
    return NULL;
}

static void await_workers(sem_t *answers)
{
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_S};
    for (int i = 0; i < WORKERS; i++)
        if (sem_timedwait(answers, &deadline) != 0)
            fail("a thread did not answer in round %d", round_number);
}

int main(void)
{
    pthread_t workers[WORKERS];
    sem_init(&suspended, 0, 0);
    sem_init(&resumed, 0, 0);
    signal(SIGUSR1, suspend);
    for (uintptr_t i = 0; i < WORKERS; i++)
        REQUIRE(pthread_create(&workers[i], NULL, work, (void *)(uintptr_t)(i == 0)) == 0);
    for (long until = now_ms() + 1500; round_number < ROUNDS && now_ms() < until; usleep(500)) {
        for (int i = 0; i < WORKERS; i++)
            pthread_kill(workers[i], SIGUSR1);
        await_workers(&suspended);
        round_number++;
        await_workers(&resumed);
    }
    finished = 1;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
