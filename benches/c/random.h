// The same pseudo-random words and numbers in every run.
#pragma once
#include <stdint.h>

static uint64_t random_state = 1;

static uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % limit;
}

// Writes one of 5,000 words, the first of which are the most frequent, and
// gives its length, which is below 16.
static int random_word(char *to) {
    uint32_t word = random_below(1 + random_below(5000)) + 30;
    int length = 0;
    for (uint64_t rest = word * word * 31u; rest > 0; rest /= 23) {
        to[length++] = (char)('a' + rest % 23);
    }
    to[length] = 0;
    return length;
}
