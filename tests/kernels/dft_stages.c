/* The entries, stages and exits of columns. */
#include "fft/planner.h"
#include "kernels/dft.h"

enum { BUTTERFLIES = 3, BLOCKS = 2 };

static const size_t slacks[] = {0, AT_START, 1, 12};

/* Which pair of a row of `width` is in a lane of column `index`. */
static size_t pair_of(dft_table kernels, size_t width, size_t index, size_t lane) {
    return tw_min(index * kernels->lanes, width - kernels->lanes) + kernels->pair_in_lane[lane];
}

static void check_entry(dft_table kernels, size_t radix, bool streams, bool inverse) {
    const uint32_t places[BUTTERFLIES] = {2 * (uint32_t)radix, 0, (uint32_t)radix};
    tw_dft_entry_fn *kernel = kernels->entry[radix][streams][inverse];
    size_t lanes = kernels->lanes;
    size_t length = BUTTERFLIES * radix;
    error_sum sum = {0};
    for (size_t width = lanes; width <= (streams ? lanes : 2 * lanes + 1); width++) {
        size_t pitch = width + 3;
        size_t columns = tw_divide_up(width, lanes);
        const char *rows = random_pairs(kernels, (length - 1) * pitch + width, slacks[width % 4]);
        tw_dft_block block = {(ptrdiff_t)(pitch * tw_dft_pair_bytes(kernels)), width,
                              random_points(kernels, columns * length),
                              length * tw_dft_point_bytes(kernels), width % 2 ? 4096 : 0};
        kernel(&block, rows, BUTTERFLIES, places, BUTTERFLIES, &(tw_prefetch){.lines = 1});
        kernels->end_streams();
        for (size_t j = 0; j < columns * BUTTERFLIES * lanes; j++) {
            size_t lane = j % lanes;
            size_t i = j / lanes % BUTTERFLIES;
            size_t pair = pair_of(kernels, width, j / lanes / BUTTERFLIES, lane);
            double complex legs[TW_DFT_MAX_RADIX];
            for (size_t k = 0; k < radix; k++)
                legs[k] = swapped_if(inverse,
                                     pair_at(kernels, rows, (i + k * BUTTERFLIES) * pitch + pair));
            reference_dft(legs, radix);
            for (size_t k = 0; k < radix; k++)
                add_error(&sum,
                          lane_at(kernels, block.columns,
                                  j / lanes / BUTTERFLIES * length + places[i] + k, lane),
                          legs[k]);
        }
    }
    report(close_enough(kernels, sum, radix), (any_kernel *)kernel, "%s entry of radix %zu%s%s",
           precision_of(kernels), radix, streams ? ", streaming" : "", inverse ? ", inverse" : "");
}

/* Butterfly `i` of the block that starts at point `first`. */
static void reference_stage(dft_table kernels, double complex *legs, const tw_dft_stage *stage,
                            const char *points, size_t first, size_t i, size_t lane, double scale) {
    for (size_t k = 0; k < stage->radix; k++)
        legs[k] = lane_at(kernels, points, first + i + k * stage->leg, lane) *
                  (k ? pair_at(kernels, stage->twiddles, i * (stage->radix - 1) + k - 1) : scale);
    reference_dft(legs, stage->radix);
}

static void check_stage(dft_table kernels, size_t radix, bool prime) {
    size_t length = BUTTERFLIES * radix;
    char *roots = random_pairs(kernels, radix, 0);
    for (size_t i = 0; i < radix; i++)
        tw_put_pair(kernels, roots, i,
                    (tw_complex){creal(root_of_unity(i, radix)), cimag(root_of_unity(i, radix))});
    const char *before = random_points(kernels, BLOCKS * length);
    char *points = memcpy(random_points(kernels, BLOCKS * length), before,
                          BLOCKS * length * tw_dft_point_bytes(kernels));
    /* The last butterfly of each block is left out, and its points must stay as they are. */
    size_t count = BUTTERFLIES - 1;
    tw_dft_stage stage = {radix, BUTTERFLIES, count, random_pairs(kernels, count * (radix - 1), 0),
                          roots};
    tw_dft_stage_fn *kernel = prime ? kernels->prime_stage : kernels->stage[radix];
    kernel(&stage, points, BLOCKS, &(tw_prefetch){.lines = 1});
    error_sum sum = {0};
    for (size_t j = 0; j < (size_t)BLOCKS * BUTTERFLIES * kernels->lanes; j++) {
        size_t first = j % BLOCKS * length;
        size_t i = j / BLOCKS % BUTTERFLIES;
        size_t lane = j / BLOCKS / BUTTERFLIES;
        double complex legs[TW_DFT_MAX_PRIME];
        for (size_t k = 0; k < radix; k++)
            legs[k] = lane_at(kernels, before, first + i + k * BUTTERFLIES, lane);
        if (i < count)
            reference_stage(kernels, legs, &stage, before, first, i, lane, 1);
        for (size_t k = 0; k < radix; k++)
            add_error(&sum, lane_at(kernels, points, first + i + k * BUTTERFLIES, lane), legs[k]);
    }
    report(close_enough(kernels, sum, radix), (any_kernel *)kernel, "%s stage of radix %zu",
           precision_of(kernels), radix);
}

static void check_exit(dft_table kernels, size_t radix, bool inverse) {
    const double scale = 0.75;
    size_t lanes = kernels->lanes;
    size_t length = BUTTERFLIES * radix;
    tw_dft_stage stage = {radix, BUTTERFLIES, BUTTERFLIES,
                          random_pairs(kernels, BUTTERFLIES * (radix - 1), 0), NULL};
    error_sum sum = {0};
    for (size_t width = lanes; width <= 2 * lanes + 1; width++) {
        size_t columns = tw_divide_up(width, lanes);
        char *rows = random_pairs(kernels, length * width, slacks[width % 4]);
        tw_dft_block block = {(ptrdiff_t)(width * tw_dft_pair_bytes(kernels)), width,
                              random_points(kernels, columns * length),
                              length * tw_dft_point_bytes(kernels), width % 2 ? 4096 : 0};
        kernels->exit[radix][inverse](&block, rows, &stage, scale);
        for (size_t j = 0; j < columns * BUTTERFLIES * lanes; j++) {
            size_t i = j / lanes % BUTTERFLIES;
            size_t column = j / lanes / BUTTERFLIES;
            size_t pair = pair_of(kernels, width, column, j % lanes);
            if (column + 1 < columns && pair >= width - lanes)
                continue; /* The last column overlaps it. */
            double complex legs[TW_DFT_MAX_RADIX];
            reference_stage(kernels, legs, &stage, block.columns, column * length, i, j % lanes,
                            scale);
            for (size_t k = 0; k < radix; k++)
                add_error(&sum, pair_at(kernels, rows, (i + k * BUTTERFLIES) * width + pair),
                          swapped_if(inverse, legs[k]));
        }
    }
    report(close_enough(kernels, sum, radix), (any_kernel *)kernels->exit[radix][inverse],
           "%s exit of radix %zu%s", precision_of(kernels), radix, inverse ? ", inverse" : "");
}

void check_dft_stages(dft_table kernels) {
    for (size_t radix = 1; radix <= TW_DFT_MAX_RADIX; radix++) {
        for (int inverse = 0; inverse < 2; inverse++) {
            for (int streams = 0; streams < 2; streams++) {
                if (kernels->entry[radix][streams][inverse])
                    check_entry(kernels, radix, streams, inverse);
            }
            if (kernels->exit[radix][inverse])
                check_exit(kernels, radix, inverse);
        }
        if (kernels->stage[radix])
            check_stage(kernels, radix, false);
    }
    check_stage(kernels, 11, true);
    check_stage(kernels, TW_DFT_MAX_PRIME, true);
}
