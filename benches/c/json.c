// Builds a JSON document, and then writes, reads and walks it many times.
#include <stdio.h>
#include <stdlib.h>

#include "random.h"
#include "yyjson.h"

static yyjson_mut_val *build(yyjson_mut_doc *document, int depth) {
    char word[16];
    switch (depth > 0 ? 4 + depth % 2 : random_below(4)) {
    case 0:
        return yyjson_mut_int(document, (int)random_below(2000000) - 1000000);
    case 1:
        return yyjson_mut_real(document, random_below(1000000) / 37.0);
    case 2:
        random_word(word);
        return yyjson_mut_strcpy(document, word);
    case 3:
        return yyjson_mut_bool(document, random_below(2));
    }
    yyjson_mut_val *whole = depth % 2 ? yyjson_mut_obj(document) : yyjson_mut_arr(document);
    for (uint32_t left = 3 + random_below(9); left > 0; left--) {
        yyjson_mut_val *part = build(document, depth - 1);
        random_word(word);
        if (depth % 2) {
            yyjson_mut_obj_add(whole, yyjson_mut_strcpy(document, word), part);
        } else {
            yyjson_mut_arr_append(whole, part);
        }
    }
    return whole;
}

static double sum(yyjson_val *value) {
    double total = yyjson_is_real(value) ? yyjson_get_real(value) : (double)yyjson_get_sint(value);
    size_t index, count;
    yyjson_val *key, *part;
    yyjson_arr_foreach(value, index, count, part) total += sum(part);
    yyjson_obj_foreach(value, index, count, key, part) {
        total += sum(part) + (double)yyjson_get_len(key);
    }
    return total;
}

int main(void) {
    yyjson_mut_doc *built = yyjson_mut_doc_new(NULL);
    yyjson_mut_doc_set_root(built, build(built, 5));
    size_t bytes = 0;
    double total = 0;
    for (int round = 0; round < 1000; round++) {
        size_t length;
        char *text = yyjson_mut_write(built, round % 2 ? YYJSON_WRITE_PRETTY : 0, &length);
        yyjson_doc *read = yyjson_read(text, length, 0);
        bytes += length;
        total += sum(yyjson_doc_get_root(read));
        yyjson_doc_free(read);
        free(text);
    }
    printf("%zu bytes, total %.3f\n", bytes, total);
}
