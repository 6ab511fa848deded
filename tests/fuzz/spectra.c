/* Reads the input as a file of spectra. What follows the first SEPARATOR is the file beside it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "twite/io.h"

#define SEPARATOR "<beside>"

enum { MOST_NUMBERS = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *mark = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    size_t own = mark ? (size_t)(mark - data) : size;
    const char *const sides[] = {"input.json", "input.scales.npy"};
    for (size_t i = 0; i < 2; i++) {
        if (mark)
            offer(sides[i], false, mark + strlen(SEPARATOR), size - own - strlen(SEPARATOR));
        else
            remove(sides[i]);
    }
    twite_spectra *spectra = NULL;
    if (twite_spectra_open(offer("input", false, data, own), &spectra) != TWITE_OK)
        return 0;
    const twite_axes *axes = twite_spectra_axes(spectra);
    size_t numbers = axes->products * axes->channels * (axes->kind == TWITE_VOLTAGES ? 2 : 1);
    if (axes->expected_spectra > 0 && numbers <= MOST_NUMBERS) {
        void *values = malloc(numbers * axes->bits / 8);
        REQUIRE(twite_spectra_read(spectra, axes->expected_spectra - 1, 1, values) == TWITE_OK);
        REQUIRE(twite_spectra_read(spectra, 0, 1, values) == TWITE_OK);
        free(values);
    }
    twite_spectra_close(spectra);
    return 0;
}
