/* A C host: it starts the runtime, runs lists.ll on threads of its own, and holds their lists. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "sidle.h"

sidle_ref list_new(void);
void list_push(sidle_ref list, int64_t value);
int64_t list_sum(sidle_ref list);

enum { THREADS = 3, LENGTH = 1000 };

struct job {
    pthread_t thread;
    int64_t factor;
    void *list; /* a handle, since the list moves */
};

static void *fill(void *argument) {
    struct job *job = argument;
    sidle_attach();
    job->list = sidle_handle_new(list_new());
    for (int64_t number = 1; number <= LENGTH; number++)
        list_push(sidle_handle_get(job->list), job->factor * number);
    sidle_detach();
    return NULL;
}

static void *join(void *argument) {
    struct job *job = argument;
    pthread_join(job->thread, NULL);
    return NULL;
}

int main(void) {
    sidle_start(SIDLE_BARRIER_GENERATIONAL);
    struct job jobs[THREADS];
    for (int index = 0; index < THREADS; index++) {
        jobs[index].factor = index + 1;
        if (pthread_create(&jobs[index].thread, NULL, fill, &jobs[index]) != 0)
            return EXIT_FAILURE;
    }
    for (int index = 0; index < THREADS; index++) {
        /* The others may need a collection meanwhile, which must not wait for this thread. */
        sidle_blocking(join, &jobs[index]);
        sidle_gc();
        printf("%" PRId64 "\n", list_sum(sidle_handle_get(jobs[index].list)));
        sidle_handle_free(jobs[index].list);
    }
    return EXIT_SUCCESS;
}
