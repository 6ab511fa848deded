/* The kernels of natural order that are no stage of a column, and the walk over their table. */
#include "kernels/dft.h"

#include <string.h>

#include "fft/planner.h"

enum { TILES = 3 };

static void check_finish(dft_table kernels, bool turned, bool streams, bool inverse) {
    const double scale = 0.75;
    size_t lanes = kernels->lanes;
    size_t length = TILES * lanes;
    const char *column = random_points(kernels, length);
    const char *twiddles = random_points(kernels, TILES * (lanes - 1));
    const char *turns = turned ? random_pairs(kernels, lanes - 1, 0) : NULL;
    char *rows = random_pairs(kernels, lanes * length, inverse && !streams);
    tw_dft_finish_fn *kernel = kernels->finish[turned][streams][inverse];
    tw_prefetch prefetch = {.lines = 1};
    kernel(&(tw_dft_join){twiddles, turns, TILES, length * tw_dft_pair_bytes(kernels), scale},
           column, rows, &prefetch);
    kernels->end_streams();
    error_sum sum = {0};
    for (size_t tile = 0; tile < TILES; tile++) {
        for (size_t i = 0; i < lanes; i++) {
            size_t point = tile * lanes + kernels->pair_in_lane[i];
            double complex legs[TW_DFT_MAX_LANES];
            for (size_t lane = 0; lane < lanes; lane++) {
                size_t leg = kernels->pair_in_lane[lane];
                legs[leg] =
                    lane_at(kernels, column, point, lane) *
                    (leg ? lane_at(kernels, twiddles, tile * (lanes - 1) + leg - 1, i) : scale) *
                    (leg && turned ? pair_at(kernels, turns, leg - 1) : 1);
            }
            reference_dft(legs, lanes);
            for (size_t k = 0; k < lanes; k++)
                add_error(&sum, pair_at(kernels, rows, k * length + point),
                          swapped_if(inverse, legs[k]));
        }
    }
    report(close_enough(kernels, sum, lanes) && prefetch.next == (size_t)TILES * TW_CACHE_LINE,
           (any_kernel *)kernel, "%s finish%s%s%s", precision_of(kernels), turned ? ", turned" : "",
           streams ? ", streaming" : "", inverse ? ", inverse" : "");
}

/* Bin `point` of what a turn takes from a lane: the column itself for part 0, or twice the
 * transform of its real or its imaginary part. */
static double complex part_at(dft_table kernels, const char *column, size_t length, size_t point,
                              size_t lane, int part) {
    double complex near = lane_at(kernels, column, point, lane);
    double complex far = conj(lane_at(kernels, column, (length - point) % length, lane));
    return part == 0 ? near : part == 1 ? near + far : (near - far) / (double complex)I;
}

static void check_turn(dft_table kernels, int part) {
    size_t lanes = kernels->lanes;
    error_sum sum = {0};
    for (size_t length = lanes; length <= TILES * lanes; length++) {
        size_t tiles = tw_divide_up(length, lanes);
        size_t points = part ? 2 * length - 1 : length;
        const char *column = random_points(kernels, points);
        tw_dft_twists twists = {random_points(kernels, lanes), random_points(kernels, tiles),
                                random_pairs(kernels, tiles, 0)};
        char *rows = random_pairs(kernels, lanes * length, length % 3);
        size_t pitch = length * tw_dft_pair_bytes(kernels);
        if (part)
            kernels->real_turn(column, points, part == 2, &twists, rows, pitch);
        else
            kernels->turn(column, points, &twists, rows, pitch);
        for (size_t j = 0; j < length * lanes; j++) {
            size_t point = j / lanes;
            size_t lane = j % lanes;
            size_t tile = point + lanes >= length ? tiles - 1 : point / lanes;
            size_t i = point - tw_min(tile * lanes, length - lanes);
            add_error(&sum, pair_at(kernels, rows, kernels->pair_in_lane[lane] * length + point),
                      part_at(kernels, column, points, point, lane, part) *
                          lane_at(kernels, twists.far, tile, lane) *
                          pair_at(kernels, twists.corners, tile) *
                          (i ? lane_at(kernels, twists.near, i, lane) : 1));
        }
    }
    report(close_enough(kernels, sum, 1),
           part ? (any_kernel *)kernels->real_turn : (any_kernel *)kernels->turn,
           "%s turn of part %d", precision_of(kernels), part);
}

static void check_mirror(dft_table kernels) {
    bool equal = true;
    for (size_t count = kernels->lanes / 2; count <= 2 * kernels->lanes; count++) {
        const char *input = random_pairs(kernels, count, count % 2 ? AT_START : 0);
        char *output = random_pairs(kernels, count, count % 3);
        kernels->mirror(input, output, count);
        for (size_t i = 0; i < count; i++)
            equal &= pair_at(kernels, output, i) == conj(pair_at(kernels, input, count - 1 - i));
    }
    report(equal, (any_kernel *)kernels->mirror, "%s mirror", precision_of(kernels));
}

static void check_widen(dft_table kernels) {
    bool equal = true;
    for (size_t count = 2; count <= 4 * kernels->lanes; count += 2) {
        const char *numbers = random_pairs(kernels, count / 2, count % 3);
        char *pairs = random_pairs(kernels, count, 0);
        kernels->widen(numbers, pairs, count);
        for (size_t i = 0; i < count; i++)
            equal &= pair_at(kernels, pairs, i) == scalar_at(kernels, numbers, i);
    }
    report(equal, (any_kernel *)kernels->widen, "%s widen", precision_of(kernels));
}

static void check_untangle(dft_table kernels) {
    error_sum sum = {0};
    for (size_t mirror = 1; mirror <= 3 * kernels->lanes; mirror++) {
        size_t first = mirror % 3 == 0;
        size_t end = (mirror + 1) / 2;
        const char *input = random_pairs(kernels, mirror + 1, mirror % 2 ? AT_START : 0);
        const char *weights = random_pairs(kernels, end - first, 0);
        const char *turn = mirror % 4 < 2 ? random_pairs(kernels, 1, 0) : NULL;
        char *output = random_pairs(kernels, mirror + 1, mirror % 5);
        kernels->untangle(input, output, mirror, first, end, weights, turn);
        for (size_t k = first; k < end; k++) {
            double complex weight = pair_at(kernels, weights, k - first);
            double complex a = pair_at(kernels, input, k);
            double complex b = conj(pair_at(kernels, input, mirror - k));
            double complex t = (a - b) * (turn ? weight * pair_at(kernels, turn, 0) + 0.5 : weight);
            add_error(&sum, pair_at(kernels, output, k), b + t);
            add_error(&sum, pair_at(kernels, output, mirror - k), conj(a - t));
        }
    }
    report(close_enough(kernels, sum, 1), (any_kernel *)kernels->untangle, "%s untangle",
           precision_of(kernels));
}

static void check_multiply(dft_table kernels) {
    error_sum sum = {0};
    for (size_t count = 1; count <= 2 * kernels->lanes; count++) {
        const char *input = random_pairs(kernels, count, count % 2 ? AT_START : 0);
        const char *factors = random_pairs(kernels, count, 0);
        char *output = random_pairs(kernels, count, count % 3);
        kernels->multiply(input, factors, output, count);
        for (size_t i = 0; i < count; i++)
            add_error(&sum, pair_at(kernels, output, i),
                      pair_at(kernels, input, i) * pair_at(kernels, factors, i));
    }
    report(close_enough(kernels, sum, 1), (any_kernel *)kernels->multiply, "%s multiply",
           precision_of(kernels));
}

static void check_stream_copy(dft_table kernels) {
    const char *from = random_points(kernels, TILES);
    char *to = random_points(kernels, TILES);
    size_t bytes = TILES * tw_dft_point_bytes(kernels);
    kernels->stream_copy(to, from, bytes);
    kernels->end_streams();
    report(memcmp(to, from, bytes) == 0, (any_kernel *)kernels->stream_copy, "%s stream copy",
           precision_of(kernels));
}

void check_dft_kernels(tw_isa isa) {
    for (int precision = TWITE_F32; precision <= TWITE_F64; precision++) {
        dft_table kernels = tw_dft_kernels_for(isa, (twite_precision)precision);
        check_dft_stages(kernels);
        for (unsigned kind = 0; kind < 8; kind++)
            check_finish(kernels, kind & 4, kind & 2, kind & 1);
        for (int part = 0; part < 3; part++)
            check_turn(kernels, part);
        check_mirror(kernels);
        check_widen(kernels);
        check_untangle(kernels);
        check_multiply(kernels);
        if (kernels->stream_copy)
            check_stream_copy(kernels);
        check_dft_plans(kernels);
        report_coverage(precision_of(kernels), kernels->entry, &kernels->end_streams);
    }
}
