#include "fft/planner.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/integer.h"

enum { TEXT_PER_PASS = 768 };

twite_status tw_planner_init(tw_planner *planner, tw_arena *arena, tw_isa isa,
                             twite_precision precision, size_t passes) {
    *planner = (tw_planner){.arena = arena, .text_size = (passes + 1) * TEXT_PER_PASS};
    size_t lanes = SIZE_MAX;
    for (int tier = (int)isa; tier >= 0; tier--) {
        if (!tw_isa_available((tw_isa)tier))
            continue;
        const tw_dft_kernels *kernels = tw_dft_kernels_for((tw_isa)tier, precision);
        if (kernels->lanes < lanes)
            planner->tiers[planner->tier_count++] = kernels;
        lanes = kernels->lanes;
        planner->pair_bytes = tw_dft_pair_bytes(kernels);
    }
    planner->text = tw_arena_array(arena, planner->text_size, 1);
    return planner->text ? TWITE_OK : TWITE_ERROR_MEMORY;
}

__attribute__((format(printf, 2, 0))) static void append(tw_planner *planner, const char *format,
                                                         va_list arguments) {
    size_t room = planner->text_size - planner->text_length;
    int length = vsnprintf(planner->text + planner->text_length, room, format, arguments);
    if (length > 0)
        planner->text_length += tw_min((size_t)length, room - 1);
}

void tw_planner_go_on(tw_planner *planner, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(planner, format, arguments);
    va_end(arguments);
}

void tw_planner_say(tw_planner *planner, const char *format, ...) {
    tw_planner_go_on(planner, "%s%*s", planner->text_length ? "\n" : "", 2 * planner->depth, "");
    va_list arguments;
    va_start(arguments, format);
    append(planner, format, arguments);
    va_end(arguments);
}

void tw_put_point(const tw_dft_kernels *kernels, void *table, size_t index, const tw_roots *roots,
                  size_t first, size_t step, double scale) {
    size_t lanes = kernels->lanes;
    for (size_t lane = 0; lane < lanes; lane++) {
        tw_complex root = tw_root_at(roots, first + kernels->pair_in_lane[lane] * step);
        tw_put_scalar(kernels, table, 2 * index * lanes + lane, root.re * scale);
        tw_put_scalar(kernels, table, (2 * index + 1) * lanes + lane, root.im * scale);
    }
}
