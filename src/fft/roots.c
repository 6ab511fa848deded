#include "fft/roots.h"

#include <math.h>

#include "core/integer.h"

/* Fine roots span at most 1/64 of a turn, which keeps their errors out of the last place. */
enum { LEAST_COARSE_BITS = 6 };

static const long double quarter_turn = 1.57079632679489661923132169163975144L;

/* The angle is first brought within an eighth of a turn, so that roots on the axes are exact. */
static tw_coarse_root coarse_root(uint64_t power, uint64_t order) {
    uint64_t quarters = (4 * power + order / 2) / order;
    long double rest = (long double)(4 * power) - (long double)(quarters * order);
    long double angle = quarter_turn * rest / (long double)order;
    long double re = cosl(angle);
    long double im = -sinl(angle);
    for (; quarters > 0; quarters--) {
        long double turned = -re;
        re = im;
        im = turned;
    }
    tw_complex rounded = {(double)re, (double)im};
    return (tw_coarse_root){rounded, {(double)(re - rounded.re), (double)(im - rounded.im)}};
}

static tw_complex fine_root(size_t power, size_t order) {
    double half_angle = M_PI * (double)power / (double)order;
    double half_sine = sin(half_angle);
    return (tw_complex){-2 * half_sine * half_sine, -sin(2 * half_angle)};
}

twite_status tw_roots_init(tw_roots *roots, tw_arena *arena, size_t order) {
    unsigned bits = tw_log2(order);
    /* A coarse root takes several times as long to compute as a fine one. */
    unsigned fine_bits =
        bits > LEAST_COARSE_BITS ? (unsigned)tw_min(bits / 2 + 1, bits - LEAST_COARSE_BITS) : 0;
    size_t fine_count = (size_t)1 << fine_bits;
    size_t coarse_count = tw_divide_up(order, fine_count);
    *roots = (tw_roots){order, fine_bits, tw_arena_array(arena, fine_count, sizeof *roots->fine),
                        tw_arena_array(arena, coarse_count, sizeof *roots->coarse)};
    if (!roots->fine || !roots->coarse)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < fine_count; i++)
        roots->fine[i] = fine_root(i, order);
    for (size_t i = 0; i < coarse_count; i++)
        roots->coarse[i] = coarse_root(i << fine_bits, order);
    return TWITE_OK;
}
