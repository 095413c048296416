// Compresses text at three levels, and decompresses it again.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"
#include "zlib.h"

enum { SIZE = 8 << 20 };

int main(void) {
    uLong room = compressBound(SIZE);
    Bytef *text = malloc(SIZE + 16), *packed = malloc(room), *back = malloc(SIZE);
    for (int at = 0; at < SIZE;) {
        at += random_word((char *)text + at);
        text[at++] = random_below(12) ? ' ' : '\n';
    }
    for (int level = 1; level <= 9; level += 4) {
        uLongf packed_size = room, size = SIZE;
        if (compress2(packed, &packed_size, text, SIZE, level) != Z_OK)
            return 1;
        for (int round = 0; round < 4; round++) {
            if (uncompress(back, &size, packed, packed_size) != Z_OK)
                return 1;
        }
        printf("level %d: %lu bytes, crc %lx, %s\n", level, packed_size, crc32(0, packed, (uInt)packed_size),
               memcmp(text, back, SIZE) ? "damaged" : "intact");
    }
}
