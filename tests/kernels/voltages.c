#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "kernels/check.h"
#include "radio/filterbank/store_kernels.h"

typedef struct store_case {
    bool fixed, bytes, reversed;
} store_case;

static size_t part_bytes(store_case is) {
    return is.fixed ? sizeof(int16_t) : sizeof(float);
}

/* With the scales below, they give ties, the edges of a byte, and overflows of every integer. */
static void fill_bins(store_case is, char *bins, size_t parts) {
    static const int16_t edges[] = {127, -127, 128, -128, 253, -253, 255, -255, 32767, -32768};
    for (size_t i = 0; i < parts; i++) {
        int16_t word = (int16_t)(random_below(4) ? (int)random_below(601) - 300
                                                 : edges[random_below(TW_COUNT(edges))]);
        float number = (float)word + (random_below(2) ? random_float() : 0);
        memcpy(bins + i * part_bytes(is), is.fixed ? (void *)&word : &number, part_bytes(is));
    }
}

static const float *make_scales(size_t period) {
    static const float choices[] = {1, -1, 0.5F, -0.5F, 0.37F, 0x1p9F, 0x1p25F, -0x1p126F};
    float *scales = guarded(2 * (period + TW_STORE_STEP) * sizeof(float), 0);
    for (size_t i = 0; i < 2 * (period + TW_STORE_STEP); i++)
        scales[i] =
            i < 2 * period ? choices[random_below(TW_COUNT(choices))] : scales[i - 2 * period];
    return scales;
}

static bool stores_rightly(tw_store_fn *kernel, store_case is, const tw_bin_sweep *sweep,
                           size_t slack) {
    twite_sample_type type = is.fixed ? TWITE_SAMPLE_I16 : TWITE_SAMPLE_F32;
    twite_sample_type stored = is.bytes ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_F32;
    char *output = guarded(2 * sweep->count * number_bytes(stored), slack);
    size_t reported = kernel(sweep, output);
    size_t clipped = 0;
    for (size_t i = 0; i < 2 * sweep->count; i++) {
        size_t bin = sweep->first + i / 2;
        float expected = (float)number_at(sweep->bins, 2 * bin + i % 2, type) *
                         sweep->scales[2 * (bin % sweep->period) + i % 2];
        if (is.bytes) {
            clipped += fabsf(nearbyintf(expected)) > 127;
            expected = fminf(fmaxf(nearbyintf(expected), -127), 127);
        }
        size_t place = is.reversed ? sweep->count - 1 - i / 2 : i / 2;
        if (number_at(output, 2 * place + i % 2, stored) != (double)expected)
            return false;
    }
    return reported == clipped;
}

static void check_store(tw_store_fn *kernel, store_case is) {
    static const size_t slacks[] = {0, AT_START, 1, 6, 35};
    bool passed = true;
    for (size_t count = 0; count <= 4 * TW_STORE_STEP + 3; count++) {
        size_t first = count % 3 ? random_below(200) : 0;
        size_t period = (size_t)1 << random_below(8);
        char *bins = guarded(2 * (first + count) * part_bytes(is), slacks[count / 2 % 5]);
        fill_bins(is, bins, 2 * (first + count));
        tw_bin_sweep sweep = {bins, first, count, make_scales(period), period};
        passed = passed && stores_rightly(kernel, is, &sweep, slacks[count % 5]);
    }
    if (is.bytes) {
        /* More clipped values than a 16-bit lane can count. */
        size_t count = (size_t)TW_STORE_STEP * 33000;
        size_t bytes = 2 * count * part_bytes(is);
        float scales[2 * (1 + TW_STORE_STEP)];
        for (size_t i = 0; i < TW_COUNT(scales); i++)
            scales[i] = 1;
        tw_bin_sweep sweep = {memset(guarded(bytes, 0), 0x44, bytes), 0, count, scales, 1};
        passed = passed && kernel(&sweep, guarded(2 * count, 0)) == 2 * count;
    }
    report(passed, (any_kernel *)kernel, "store of %s bins as %s%s", is.fixed ? "int16" : "float",
           is.bytes ? "bytes" : "floats", is.reversed ? ", reversed" : "");
}

void check_store_kernels(tw_isa isa) {
    const tw_store_kernels *kernels = tw_store_kernels_for(isa);
    for (int i = 0; i < 8; i++)
        check_store(kernels->store[i / 4][i / 2 % 2][i % 2], (store_case){i / 4, i / 2 % 2, i % 2});
    report_coverage("voltage", kernels, kernels + 1);
}
