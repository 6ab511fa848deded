/* Reads two texts of FFTW's wisdom from the input, and merges them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "wisdom/text.h"

typedef struct bytes {
    const uint8_t *next, *end;
} bytes;

static int next_byte(void *source) {
    bytes *input = source;
    return input->next < input->end ? *input->next++ : EOF;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bytes input = {data, data + size};
    char *base = NULL;
    char *more = NULL;
    if (tw_wisdom_read(next_byte, &input, &base) == TW_WISDOM_READ &&
        tw_wisdom_read(next_byte, &input, &more) == TW_WISDOM_READ) {
        tw_wisdom_has_label(base, "fftwf_wisdom");
        REQUIRE(tw_wisdom_same_build(base, more) == tw_wisdom_same_build(more, base));
        char *merged = tw_wisdom_merge(base, more);
        char *again = tw_wisdom_merge(merged, more);
        REQUIRE(strcmp(merged, again) == 0);
        free(merged);
        free(again);
    }
    free(base);
    free(more);
    return 0;
}
