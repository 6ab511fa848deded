#include "offload/fpga/rows.h"

#include <string.h>

void tw_widen_real_row(const twite_fft_options *options, const char *source, float *pairs) {
    size_t length = options->length;
    for (size_t i = 0; i < length && !options->inverse; i++) {
        memcpy(&pairs[2 * i], source + i * sizeof(float), sizeof(float));
        pairs[2 * i + 1] = 0;
    }
    if (!options->inverse)
        return;
    memcpy(pairs, source, (length + 2) * sizeof(float));
    pairs[1] = pairs[length + 1] = 0;
    for (size_t bin = 1; bin < length / 2; bin++) {
        pairs[2 * (length - bin)] = pairs[2 * bin];
        pairs[2 * (length - bin) + 1] = -pairs[2 * bin + 1];
    }
}

void tw_narrow_real_row(const twite_fft_options *options, float *pairs, char *target) {
    size_t length = options->length;
    for (size_t i = 0; i < length && options->inverse; i++)
        memcpy(target + i * sizeof(float), &pairs[2 * i], sizeof(float));
    pairs[1] = pairs[length + 1] = 0;
    if (!options->inverse)
        memcpy(target, pairs, (length + 2) * sizeof(float));
}
