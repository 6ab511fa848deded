#include "core/error.h"
#include "core/integer.h"
#include "fft/scrambled/methods.h"

typedef struct method {
    tw_method_takes *takes;
    tw_method_init *init;
    tw_scrambled_run_fn *run;
} method;

/* The first that takes a problem is the quickest for it. */
static const method *method_for(const tw_scrambled *plan) {
    static const method methods[] = {
        {tw_depth_first_takes, tw_depth_first_init, tw_depth_first_run},
        {tw_two_pass_takes, tw_two_pass_init, tw_two_pass_run},
        {tw_one_tile_takes, tw_one_tile_init, tw_one_tile_run},
        {tw_mixed_takes, tw_mixed_init, tw_mixed_run}};
    for (size_t i = 0; i < TW_COUNT(methods); i++) {
        bool is_mixed = methods[i].takes == tw_mixed_takes;
        if (is_mixed != tw_is_power_of_two(plan->length) && methods[i].takes(plan))
            return &methods[i];
    }
    return NULL;
}

bool tw_scrambled_takes(const tw_scrambled *plan) {
    return method_for(plan) != NULL;
}

twite_status tw_scrambled_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    const method *own = method_for(plan);
    plan->run = own->run;
    return own->init(plan, arena, roots);
}

bool tw_scrambled_take_pieces(tw_scrambled *plan) {
    plan->reads_pieces =
        plan->run == tw_depth_first_run && plan->length >= plan->legs * TW_FFT_PIECE_STEPS;
    return plan->reads_pieces;
}

void tw_scrambled_join(tw_scrambled *plan, tw_scrambled *next) {
    plan->folds_to_pieces = plan->run == tw_depth_first_run && tw_scrambled_take_pieces(next);
}

twite_status tw_scrambled_init_columns(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots,
                                       tw_radix_chooser *next_radix) {
    size_t lanes = plan->columns = plan->results_pitch = plan->kernels->lanes;
    tw_column_start start = tw_scrambled_start(plan);
    start.next_radix = next_radix;
    plan->rows = plan->length / lanes;
    TW_TRY(tw_column_init(&plan->first, arena, plan->kernels, roots, plan->rows, start));
    return tw_column_init(&plan->second, arena, plan->kernels, roots, lanes,
                          (tw_column_start){lanes, 0, lanes, NULL});
}

static void put_root(float *point, const tw_scrambled *plan, const tw_roots *roots, size_t lane,
                     uint64_t power) {
    tw_complex root = tw_root(roots, power, plan->length);
    point[lane] = (float)root.re;
    point[plan->kernels->lanes + lane] = (float)root.im;
}

float *tw_scrambled_put_roots(float *point, const tw_scrambled *plan, const tw_roots *roots,
                              uint64_t first, uint64_t step) {
    for (size_t lane = 0; lane < plan->kernels->lanes; lane++)
        put_root(point, plan, roots, lane, first + lane * step);
    return point + tw_fft_point_size(plan->kernels);
}

float *tw_scrambled_put_twist(float *point, const tw_scrambled *plan, const tw_roots *roots,
                              const uint32_t *bins, uint32_t least, size_t column) {
    for (size_t lane = 0; lane < plan->kernels->lanes; lane++)
        put_root(point, plan, roots, lane, (uint64_t)(bins[lane] - least) * column);
    return point + tw_fft_point_size(plan->kernels);
}

void tw_scrambled_put_twists(tw_scrambled *plan, const tw_roots *roots, size_t points,
                             size_t period) {
    const uint32_t *bins = plan->first.bins;
    float *point = plan->twists;
    for (size_t first = 0; first < points; first += plan->kernels->lanes) {
        for (size_t leg = 1; leg < plan->kernels->lanes; leg++)
            point = tw_scrambled_put_twist(point, plan, roots, bins + first % period, bins[0], leg);
    }
}

size_t tw_scrambled_window_start(const tw_scrambled *plan, size_t index) {
    size_t butterflies = plan->first.group_length;
    size_t row = index % plan->legs * butterflies + index / plan->legs % butterflies;
    return row * plan->columns + index / plan->rows * plan->kernels->lanes;
}
