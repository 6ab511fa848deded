/* The basic and advanced interfaces are restated as guru64 problems. */
#include "api/api.h"
#include "core/integer.h"
#include "engine/describe.h"
#include "engine/planning.h"

enum { FORWARD = -1 };

/* One array of the advanced interface. */
typedef struct layout {
    const int *embed;
    int stride, distance;
} layout;

static tw_fftw_request interleaved(tw_fftw_type type, void *input, void *output) {
    return (tw_fftw_request){.precision = PRECISION, .type = type, .arrays = {{input}, {output}}};
}

static tw_fftw_request c2c(void *input, void *output, int sign) {
    tw_fftw_request request = interleaved(TW_FFTW_C2C, input, output);
    request.backward = sign != FORWARD;
    return request;
}

static tw_fftw_request r2r(void *input, void *output, const int *kinds) {
    tw_fftw_request request = interleaved(TW_FFTW_R2R, input, output);
    request.kinds = kinds;
    return request;
}

static tw_fftw_request split(tw_fftw_type type, void *real_input, void *imaginary_input,
                             void *real_output, void *imaginary_output) {
    return (tw_fftw_request){
        .precision = PRECISION,
        .type = type,
        .split = true,
        .arrays = {{real_input, imaginary_input}, {real_output, imaginary_output}}};
}

static tw_fftw_plan *refuse(void) {
    tw_fftw_trace_planning(NULL);
    return NULL;
}

static tw_fftw_plan *plan_guru64(tw_fftw_request request, GURU64_PARAMETERS) {
    tw_fftw_problem problem;
    if (!tw_fftw_problem_init(&problem, &request, rank, dimensions, loop_rank, loops))
        return refuse();
    size_t threads = tw_min((size_t)FFTW(planner_nthreads)(), TWITE_MAX_THREADS);
    tw_fftw_plan *plan = tw_fftw_plan_create(&problem, threads);
    tw_fftw_trace_planning(plan);
    return plan;
}

static tw_fftw_plan *plan_guru(tw_fftw_request request, GURU_PARAMETERS) {
    if (rank < 0 || loop_rank < 0 || rank > TW_FFTW_MAX_RANK - loop_rank)
        return refuse();
    tw_fftw_dimension wide[TW_FFTW_MAX_RANK];
    for (int i = 0; i < rank + loop_rank; i++) {
        tw_fftw_iodim narrow = i < rank ? dimensions[i] : loops[i - rank];
        wide[i] = (tw_fftw_dimension){narrow.length, narrow.input, narrow.output};
    }
    return plan_guru64(request, rank, wide, loop_rank, wide + rank);
}

/* The elements in a row of an array that has no `embed`. */
static ptrdiff_t default_row(const tw_fftw_request *request, tw_fftw_side side, ptrdiff_t length) {
    if (request->type == TW_FFTW_C2C || request->type == TW_FFTW_R2R)
        return length;
    if (tw_fftw_parts(request->type, side) == 2)
        return length / 2 + 1;
    return request->arrays.input[0] == request->arrays.output[0] ? 2 * (length / 2 + 1) : length;
}

/* False if a stride overflows. */
static bool find_strides(const tw_fftw_request *request, tw_fftw_side side, layout array, int rank,
                         const int *lengths, ptrdiff_t *strides) {
    if (rank > 0)
        strides[rank - 1] = array.stride;
    for (int i = rank - 1; i > 0; i--) {
        ptrdiff_t stored = i == rank - 1 ? default_row(request, side, lengths[i]) : lengths[i];
        if (__builtin_mul_overflow(strides[i], array.embed ? array.embed[i] : stored,
                                   &strides[i - 1]))
            return false;
    }
    return true;
}

static tw_fftw_plan *plan_many(tw_fftw_request request, int rank, const int *lengths, int count,
                               layout input, layout output) {
    ptrdiff_t input_strides[TW_FFTW_MAX_RANK];
    ptrdiff_t output_strides[TW_FFTW_MAX_RANK];
    if (rank > TW_FFTW_MAX_RANK || rank < 0 ||
        !find_strides(&request, TW_FFTW_INPUT, input, rank, lengths, input_strides) ||
        !find_strides(&request, TW_FFTW_OUTPUT, output, rank, lengths, output_strides))
        return refuse();
    tw_fftw_dimension dimensions[TW_FFTW_MAX_RANK];
    for (int i = 0; i < rank; i++)
        dimensions[i] = (tw_fftw_dimension){lengths[i], input_strides[i], output_strides[i]};
    tw_fftw_dimension loop = {count, input.distance, output.distance};
    return plan_guru64(request, rank, dimensions, count != 1, &loop);
}

static tw_fftw_plan *plan_basic(tw_fftw_request request, int rank, const int *lengths) {
    return plan_many(request, rank, lengths, 1, (layout){.stride = 1}, (layout){.stride = 1});
}

tw_fftw_plan *FFTW(plan_dft)(int rank, const int *lengths, void *input, void *output, int sign,
                             FLAGS) {
    return plan_basic(c2c(input, output, sign), rank, lengths);
}

tw_fftw_plan *FFTW(plan_dft_1d)(int n0, void *input, void *output, int sign, FLAGS) {
    return plan_basic(c2c(input, output, sign), 1, (const int[]){n0});
}

tw_fftw_plan *FFTW(plan_dft_2d)(int n0, int n1, void *input, void *output, int sign, FLAGS) {
    return plan_basic(c2c(input, output, sign), 2, (const int[]){n0, n1});
}

tw_fftw_plan *FFTW(plan_dft_3d)(int n0, int n1, int n2, void *input, void *output, int sign,
                                FLAGS) {
    return plan_basic(c2c(input, output, sign), 3, (const int[]){n0, n1, n2});
}

tw_fftw_plan *FFTW(plan_dft_r2c)(int rank, const int *lengths, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_R2C, input, output), rank, lengths);
}

tw_fftw_plan *FFTW(plan_dft_r2c_1d)(int n0, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_R2C, input, output), 1, (const int[]){n0});
}

tw_fftw_plan *FFTW(plan_dft_r2c_2d)(int n0, int n1, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_R2C, input, output), 2, (const int[]){n0, n1});
}

tw_fftw_plan *FFTW(plan_dft_r2c_3d)(int n0, int n1, int n2, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_R2C, input, output), 3, (const int[]){n0, n1, n2});
}

tw_fftw_plan *FFTW(plan_dft_c2r)(int rank, const int *lengths, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_C2R, input, output), rank, lengths);
}

tw_fftw_plan *FFTW(plan_dft_c2r_1d)(int n0, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_C2R, input, output), 1, (const int[]){n0});
}

tw_fftw_plan *FFTW(plan_dft_c2r_2d)(int n0, int n1, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_C2R, input, output), 2, (const int[]){n0, n1});
}

tw_fftw_plan *FFTW(plan_dft_c2r_3d)(int n0, int n1, int n2, void *input, void *output, FLAGS) {
    return plan_basic(interleaved(TW_FFTW_C2R, input, output), 3, (const int[]){n0, n1, n2});
}

tw_fftw_plan *FFTW(plan_r2r)(int rank, const int *lengths, void *input, void *output,
                             const int *kinds, FLAGS) {
    return plan_basic(r2r(input, output, kinds), rank, lengths);
}

tw_fftw_plan *FFTW(plan_r2r_1d)(int n0, void *input, void *output, int kind0, FLAGS) {
    return plan_basic(r2r(input, output, (const int[]){kind0}), 1, (const int[]){n0});
}

tw_fftw_plan *FFTW(plan_r2r_2d)(int n0, int n1, void *input, void *output, int kind0, int kind1,
                                FLAGS) {
    return plan_basic(r2r(input, output, (const int[]){kind0, kind1}), 2, (const int[]){n0, n1});
}

tw_fftw_plan *FFTW(plan_r2r_3d)(int n0, int n1, int n2, void *input, void *output, int kind0,
                                int kind1, int kind2, FLAGS) {
    return plan_basic(r2r(input, output, (const int[]){kind0, kind1, kind2}), 3,
                      (const int[]){n0, n1, n2});
}

tw_fftw_plan *FFTW(plan_many_dft)(MANY_PARAMETERS, int sign, FLAGS) {
    return plan_many(c2c(input, output, sign), rank, lengths, count,
                     (layout){input_embed, input_stride, input_distance},
                     (layout){output_embed, output_stride, output_distance});
}

tw_fftw_plan *FFTW(plan_many_dft_r2c)(MANY_PARAMETERS, FLAGS) {
    return plan_many(interleaved(TW_FFTW_R2C, input, output), rank, lengths, count,
                     (layout){input_embed, input_stride, input_distance},
                     (layout){output_embed, output_stride, output_distance});
}

tw_fftw_plan *FFTW(plan_many_dft_c2r)(MANY_PARAMETERS, FLAGS) {
    return plan_many(interleaved(TW_FFTW_C2R, input, output), rank, lengths, count,
                     (layout){input_embed, input_stride, input_distance},
                     (layout){output_embed, output_stride, output_distance});
}

tw_fftw_plan *FFTW(plan_many_r2r)(MANY_PARAMETERS, const int *kinds, FLAGS) {
    return plan_many(r2r(input, output, kinds), rank, lengths, count,
                     (layout){input_embed, input_stride, input_distance},
                     (layout){output_embed, output_stride, output_distance});
}

tw_fftw_plan *FFTW(plan_guru_dft)(GURU_PARAMETERS, void *input, void *output, int sign, FLAGS) {
    return plan_guru(c2c(input, output, sign), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_dft_r2c)(GURU_PARAMETERS, void *input, void *output, FLAGS) {
    return plan_guru(interleaved(TW_FFTW_R2C, input, output), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_dft_c2r)(GURU_PARAMETERS, void *input, void *output, FLAGS) {
    return plan_guru(interleaved(TW_FFTW_C2R, input, output), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_r2r)(GURU_PARAMETERS, void *input, void *output, const int *kinds,
                                  FLAGS) {
    return plan_guru(r2r(input, output, kinds), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_split_dft)(GURU_PARAMETERS, void *real_input, void *imaginary_input,
                                        void *real_output, void *imaginary_output, FLAGS) {
    return plan_guru(split(TW_FFTW_C2C, real_input, imaginary_input, real_output, imaginary_output),
                     rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_split_dft_r2c)(GURU_PARAMETERS, void *input, void *real_output,
                                            void *imaginary_output, FLAGS) {
    return plan_guru(split(TW_FFTW_R2C, input, NULL, real_output, imaginary_output), rank,
                     dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru_split_dft_c2r)(GURU_PARAMETERS, void *real_input,
                                            void *imaginary_input, void *output, FLAGS) {
    return plan_guru(split(TW_FFTW_C2R, real_input, imaginary_input, output, NULL), rank,
                     dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_dft)(GURU64_PARAMETERS, void *input, void *output, int sign, FLAGS) {
    return plan_guru64(c2c(input, output, sign), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_dft_r2c)(GURU64_PARAMETERS, void *input, void *output, FLAGS) {
    return plan_guru64(interleaved(TW_FFTW_R2C, input, output), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_dft_c2r)(GURU64_PARAMETERS, void *input, void *output, FLAGS) {
    return plan_guru64(interleaved(TW_FFTW_C2R, input, output), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_r2r)(GURU64_PARAMETERS, void *input, void *output, const int *kinds,
                                    FLAGS) {
    return plan_guru64(r2r(input, output, kinds), rank, dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_split_dft)(GURU64_PARAMETERS, void *real_input,
                                          void *imaginary_input, void *real_output,
                                          void *imaginary_output, FLAGS) {
    return plan_guru64(
        split(TW_FFTW_C2C, real_input, imaginary_input, real_output, imaginary_output), rank,
        dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_split_dft_r2c)(GURU64_PARAMETERS, void *input, void *real_output,
                                              void *imaginary_output, FLAGS) {
    return plan_guru64(split(TW_FFTW_R2C, input, NULL, real_output, imaginary_output), rank,
                       dimensions, loop_rank, loops);
}

tw_fftw_plan *FFTW(plan_guru64_split_dft_c2r)(GURU64_PARAMETERS, void *real_input,
                                              void *imaginary_input, void *output, FLAGS) {
    return plan_guru64(split(TW_FFTW_C2R, real_input, imaginary_input, output, NULL), rank,
                       dimensions, loop_rank, loops);
}
