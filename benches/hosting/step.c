/* The function that every language calls, and a loop that calls back. */
#include "step.h"

long step(long done) {
    return done + 1;
}

long repeat(long (*own_step)(long), long count) {
    long done = 0;
    while (done != count) {
        done = own_step(done);
    }
    return done;
}
