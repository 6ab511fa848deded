#include "fft/roots.h"

#include <math.h>

#include "core/integer.h"

/* Whole quarter turns are taken off first, so that the roots on the axes are exact. */
static tw_complex compute_root(size_t power, size_t order) {
    size_t quarters = 4 * power / order;
    double angle = M_PI_2 * (double)(4 * power % order) / (double)order;
    tw_complex root = {cos(angle), -sin(angle)};
    for (size_t i = 0; i < quarters; i++)
        root = (tw_complex){root.im, -root.re};
    return root;
}

twite_status tw_roots_init(tw_roots *roots, tw_arena *arena, size_t order) {
    unsigned fine_bits = tw_log2(order) / 2;
    size_t fine_count = (size_t)1 << fine_bits;
    size_t coarse_count = order >> fine_bits;
    tw_complex *table = tw_arena_array(arena, fine_count + coarse_count, sizeof *table);
    if (!table)
        return TWITE_ERROR_MEMORY;
    *roots = (tw_roots){order, fine_bits, table, table + fine_count};
    for (size_t i = 0; i < fine_count; i++)
        roots->fine[i] = compute_root(i, order);
    for (size_t i = 0; i < coarse_count; i++)
        roots->coarse[i] = compute_root(i << fine_bits, order);
    return TWITE_OK;
}
