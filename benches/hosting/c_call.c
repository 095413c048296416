/* Calls a function of a shared library, by the quickest way that C has: through no stub. */
#include <stdio.h>
#include <stdlib.h>

#include "step.h"

int main(int argc, char **argv) {
    long count = argc > 1 ? atol(argv[1]) : 0;
    long done = 0;
    while (done != count) {
        done = step(done);
    }
    printf("%ld\n", done);
}
