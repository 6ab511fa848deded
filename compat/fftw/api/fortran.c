/* The legacy Fortran interface. Arguments come by reference, a result becomes the first of them,
 * and dimensions are in reverse order, except in the guru planners. */
#include "api/api.h"

/* Starts a definition. Compilers append one underscore to the name, or two. */
#define SUBROUTINE(name, ...)                                                                      \
    TWITE_API void FORTRAN_NAME(name##_)(__VA_ARGS__);                                             \
    TWITE_API void FORTRAN_NAME(name##__)(__VA_ARGS__)                                             \
        __attribute__((alias(QUOTED(FORTRAN_NAME(name##_)))));                                     \
    void FORTRAN_NAME(name##_)(__VA_ARGS__)
#define QUOTED(name) QUOTED_AS_IS(name)
#define QUOTED_AS_IS(name) #name

/* A returned struct lasts to the end of the statement, and so through the call that it is made for.
 * A rank that is too large for these is refused by the planner. */
typedef struct integers {
    int values[TW_FFTW_MAX_RANK];
} integers;

typedef struct iodims {
    tw_fftw_iodim values[TW_FFTW_MAX_RANK];
} iodims;

static integers reversed(int rank, const int *values) {
    integers result = {{0}};
    for (int i = 0; i < rank && i < TW_FFTW_MAX_RANK; i++)
        result.values[i] = values[rank - 1 - i];
    return result;
}

static iodims zipped(int rank, const int *lengths, const int *inputs, const int *outputs) {
    iodims result = {{{0}}};
    for (int i = 0; i < rank && i < TW_FFTW_MAX_RANK; i++)
        result.values[i] = (tw_fftw_iodim){lengths[i], inputs[i], outputs[i]};
    return result;
}

#define MANY_REFERENCES                                                                            \
    const int *rank, const int *lengths, const int *count, void *input, const int *input_embed,    \
        const int *input_stride, const int *input_distance, void *output, const int *output_embed, \
        const int *output_stride, const int *output_distance
#define MANY_VALUES                                                                                \
    *rank, reversed(*rank, lengths).values, *count, input, reversed(*rank, input_embed).values,    \
        *input_stride, *input_distance, output, reversed(*rank, output_embed).values,              \
        *output_stride, *output_distance

#define GURU_REFERENCES                                                                            \
    const int *rank, const int *lengths, const int *input_strides, const int *output_strides,      \
        const int *loop_rank, const int *counts, const int *input_distances,                       \
        const int *output_distances
#define GURU_VALUES                                                                                \
    *rank, zipped(*rank, lengths, input_strides, output_strides).values, *loop_rank,               \
        zipped(*loop_rank, counts, input_distances, output_distances).values

SUBROUTINE(plan_dft, tw_fftw_plan **plan, const int *rank, const int *lengths, void *input,
           void *output, const int *sign, const unsigned *flags) {
    *plan = FFTW(plan_dft)(*rank, reversed(*rank, lengths).values, input, output, *sign, *flags);
}

SUBROUTINE(plan_dft_1d, tw_fftw_plan **plan, const int *n0, void *input, void *output,
           const int *sign, const unsigned *flags) {
    *plan = FFTW(plan_dft_1d)(*n0, input, output, *sign, *flags);
}

SUBROUTINE(plan_dft_2d, tw_fftw_plan **plan, const int *n0, const int *n1, void *input,
           void *output, const int *sign, const unsigned *flags) {
    *plan = FFTW(plan_dft_2d)(*n1, *n0, input, output, *sign, *flags);
}

SUBROUTINE(plan_dft_3d, tw_fftw_plan **plan, const int *n0, const int *n1, const int *n2,
           void *input, void *output, const int *sign, const unsigned *flags) {
    *plan = FFTW(plan_dft_3d)(*n2, *n1, *n0, input, output, *sign, *flags);
}

SUBROUTINE(plan_many_dft, tw_fftw_plan **plan, MANY_REFERENCES, const int *sign,
           const unsigned *flags) {
    *plan = FFTW(plan_many_dft)(MANY_VALUES, *sign, *flags);
}

SUBROUTINE(plan_guru_dft, tw_fftw_plan **plan, GURU_REFERENCES, void *input, void *output,
           const int *sign, const unsigned *flags) {
    *plan = FFTW(plan_guru_dft)(GURU_VALUES, input, output, *sign, *flags);
}

SUBROUTINE(plan_dft_r2c, tw_fftw_plan **plan, const int *rank, const int *lengths, void *input,
           void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_r2c)(*rank, reversed(*rank, lengths).values, input, output, *flags);
}

SUBROUTINE(plan_dft_r2c_1d, tw_fftw_plan **plan, const int *n0, void *input, void *output,
           const unsigned *flags) {
    *plan = FFTW(plan_dft_r2c_1d)(*n0, input, output, *flags);
}

SUBROUTINE(plan_dft_r2c_2d, tw_fftw_plan **plan, const int *n0, const int *n1, void *input,
           void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_r2c_2d)(*n1, *n0, input, output, *flags);
}

SUBROUTINE(plan_dft_r2c_3d, tw_fftw_plan **plan, const int *n0, const int *n1, const int *n2,
           void *input, void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_r2c_3d)(*n2, *n1, *n0, input, output, *flags);
}

SUBROUTINE(plan_many_dft_r2c, tw_fftw_plan **plan, MANY_REFERENCES, const unsigned *flags) {
    *plan = FFTW(plan_many_dft_r2c)(MANY_VALUES, *flags);
}

SUBROUTINE(plan_guru_dft_r2c, tw_fftw_plan **plan, GURU_REFERENCES, void *input, void *output,
           const unsigned *flags) {
    *plan = FFTW(plan_guru_dft_r2c)(GURU_VALUES, input, output, *flags);
}

SUBROUTINE(plan_dft_c2r, tw_fftw_plan **plan, const int *rank, const int *lengths, void *input,
           void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_c2r)(*rank, reversed(*rank, lengths).values, input, output, *flags);
}

SUBROUTINE(plan_dft_c2r_1d, tw_fftw_plan **plan, const int *n0, void *input, void *output,
           const unsigned *flags) {
    *plan = FFTW(plan_dft_c2r_1d)(*n0, input, output, *flags);
}

SUBROUTINE(plan_dft_c2r_2d, tw_fftw_plan **plan, const int *n0, const int *n1, void *input,
           void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_c2r_2d)(*n1, *n0, input, output, *flags);
}

SUBROUTINE(plan_dft_c2r_3d, tw_fftw_plan **plan, const int *n0, const int *n1, const int *n2,
           void *input, void *output, const unsigned *flags) {
    *plan = FFTW(plan_dft_c2r_3d)(*n2, *n1, *n0, input, output, *flags);
}

SUBROUTINE(plan_many_dft_c2r, tw_fftw_plan **plan, MANY_REFERENCES, const unsigned *flags) {
    *plan = FFTW(plan_many_dft_c2r)(MANY_VALUES, *flags);
}

SUBROUTINE(plan_guru_dft_c2r, tw_fftw_plan **plan, GURU_REFERENCES, void *input, void *output,
           const unsigned *flags) {
    *plan = FFTW(plan_guru_dft_c2r)(GURU_VALUES, input, output, *flags);
}

SUBROUTINE(plan_r2r, tw_fftw_plan **plan, const int *rank, const int *lengths, void *input,
           void *output, const int *kinds, const unsigned *flags) {
    *plan = FFTW(plan_r2r)(*rank, reversed(*rank, lengths).values, input, output,
                           reversed(*rank, kinds).values, *flags);
}

SUBROUTINE(plan_r2r_1d, tw_fftw_plan **plan, const int *n0, void *input, void *output,
           const int *kind0, const unsigned *flags) {
    *plan = FFTW(plan_r2r_1d)(*n0, input, output, *kind0, *flags);
}

SUBROUTINE(plan_r2r_2d, tw_fftw_plan **plan, const int *n0, const int *n1, void *input,
           void *output, const int *kind0, const int *kind1, const unsigned *flags) {
    *plan = FFTW(plan_r2r_2d)(*n1, *n0, input, output, *kind1, *kind0, *flags);
}

SUBROUTINE(plan_r2r_3d, tw_fftw_plan **plan, const int *n0, const int *n1, const int *n2,
           void *input, void *output, const int *kind0, const int *kind1, const int *kind2,
           const unsigned *flags) {
    *plan = FFTW(plan_r2r_3d)(*n2, *n1, *n0, input, output, *kind2, *kind1, *kind0, *flags);
}

SUBROUTINE(plan_many_r2r, tw_fftw_plan **plan, MANY_REFERENCES, const int *kinds,
           const unsigned *flags) {
    *plan = FFTW(plan_many_r2r)(MANY_VALUES, reversed(*rank, kinds).values, *flags);
}

/* The manual has the kinds reversed here, although the dimensions are not. */
SUBROUTINE(plan_guru_r2r, tw_fftw_plan **plan, GURU_REFERENCES, void *input, void *output,
           const int *kinds, const unsigned *flags) {
    *plan = FFTW(plan_guru_r2r)(GURU_VALUES, input, output, reversed(*rank, kinds).values, *flags);
}

SUBROUTINE(plan_guru_split_dft, tw_fftw_plan **plan, GURU_REFERENCES, void *real_input,
           void *imaginary_input, void *real_output, void *imaginary_output,
           const unsigned *flags) {
    *plan = FFTW(plan_guru_split_dft)(GURU_VALUES, real_input, imaginary_input, real_output,
                                      imaginary_output, *flags);
}

SUBROUTINE(plan_guru_split_dft_r2c, tw_fftw_plan **plan, GURU_REFERENCES, void *input,
           void *real_output, void *imaginary_output, const unsigned *flags) {
    *plan =
        FFTW(plan_guru_split_dft_r2c)(GURU_VALUES, input, real_output, imaginary_output, *flags);
}

SUBROUTINE(plan_guru_split_dft_c2r, tw_fftw_plan **plan, GURU_REFERENCES, void *real_input,
           void *imaginary_input, void *output, const unsigned *flags) {
    *plan = FFTW(plan_guru_split_dft_c2r)(GURU_VALUES, real_input, imaginary_input, output, *flags);
}

SUBROUTINE(execute, tw_fftw_plan *const *plan) {
    FFTW(execute)(*plan);
}

SUBROUTINE(destroy_plan, tw_fftw_plan *const *plan) {
    FFTW(destroy_plan)(*plan);
}

SUBROUTINE(execute_dft, tw_fftw_plan *const *plan, void *input, void *output) {
    FFTW(execute_dft)(*plan, input, output);
}

SUBROUTINE(execute_dft_r2c, tw_fftw_plan *const *plan, void *input, void *output) {
    FFTW(execute_dft_r2c)(*plan, input, output);
}

SUBROUTINE(execute_dft_c2r, tw_fftw_plan *const *plan, void *input, void *output) {
    FFTW(execute_dft_c2r)(*plan, input, output);
}

SUBROUTINE(execute_r2r, tw_fftw_plan *const *plan, void *input, void *output) {
    FFTW(execute_r2r)(*plan, input, output);
}

SUBROUTINE(execute_split_dft, tw_fftw_plan *const *plan, void *real_input, void *imaginary_input,
           void *real_output, void *imaginary_output) {
    FFTW(execute_split_dft)(*plan, real_input, imaginary_input, real_output, imaginary_output);
}

SUBROUTINE(execute_split_dft_r2c, tw_fftw_plan *const *plan, void *input, void *real_output,
           void *imaginary_output) {
    FFTW(execute_split_dft_r2c)(*plan, input, real_output, imaginary_output);
}

SUBROUTINE(execute_split_dft_c2r, tw_fftw_plan *const *plan, void *real_input,
           void *imaginary_input, void *output) {
    FFTW(execute_split_dft_c2r)(*plan, real_input, imaginary_input, output);
}

SUBROUTINE(copy_plan, tw_fftw_plan **copy, tw_fftw_plan *const *plan) {
    *copy = FFTW(copy_plan)(*plan);
}

SUBROUTINE(print_plan, tw_fftw_plan *const *plan) {
    FFTW(print_plan)(*plan);
    fflush(stdout); /* Fortran's own output does not share this buffer. */
}

SUBROUTINE(flops, tw_fftw_plan *const *plan, double *adds, double *multiplies, double *fused) {
    FFTW(flops)(*plan, adds, multiplies, fused);
}

SUBROUTINE(cost, double *cost, tw_fftw_plan *const *plan) {
    *cost = FFTW(cost)(*plan);
}

SUBROUTINE(estimate_cost, double *cost, tw_fftw_plan *const *plan) {
    *cost = FFTW(estimate_cost)(*plan);
}

SUBROUTINE(init_threads, int *result) {
    *result = FFTW(init_threads)();
}

SUBROUTINE(planner_nthreads, int *result) {
    *result = FFTW(planner_nthreads)();
}

SUBROUTINE(import_system_wisdom, int *result) {
    *result = FFTW(import_system_wisdom)();
}

SUBROUTINE(plan_with_nthreads, const int *threads) {
    FFTW(plan_with_nthreads)(*threads);
}

SUBROUTINE(set_timelimit, const double *seconds) {
    FFTW(set_timelimit)(*seconds);
}

SUBROUTINE(cleanup, void) {
    FFTW(cleanup)();
}

SUBROUTINE(cleanup_threads, void) {
    FFTW(cleanup_threads)();
}

SUBROUTINE(forget_wisdom, void) {
    FFTW(forget_wisdom)();
}

/* The user's subroutines that move one character. A negative one ends the input. */
typedef struct stream {
    void (*read)(int *character, void *context);
    void (*write)(char *character, void *context);
    void *context;
} stream;

static int read_character(void *source) {
    const stream *from = source;
    int character = EOF;
    from->read(&character, from->context);
    return character < 0 ? EOF : character;
}

static void write_character(char character, void *sink) {
    const stream *to = sink;
    to->write(&character, to->context);
}

SUBROUTINE(import_wisdom, int *result, void (*read)(int *, void *), void *context) {
    *result = FFTW(import_wisdom)(read_character, &(stream){.read = read, .context = context});
}

SUBROUTINE(export_wisdom, void (*write)(char *, void *), void *context) {
    FFTW(export_wisdom)(write_character, &(stream){.write = write, .context = context});
}
