/* FFTW's C interface in one precision, as its manual describes it. Programs use an fftw3.h:
 * these declarations only agree with it in how arguments are passed. */
#ifndef TW_FFTW_API_H
#define TW_FFTW_API_H

#include <stdio.h>

#include "engine/plan.h"
#include "precision.h"

/* Laid out as fftw_iodim. */
typedef struct tw_fftw_iodim {
    int length, input, output;
} tw_fftw_iodim;

#define UNUSED __attribute__((unused))

/* No flag changes a plan. None is measured or needs wisdom, and each keeps its input and takes any
 * alignment. */
#define FLAGS unsigned flags UNUSED

#define MANY_PARAMETERS                                                                            \
    int rank, const int *lengths, int count, void *input, const int *input_embed,                  \
        int input_stride, int input_distance, void *output, const int *output_embed,               \
        int output_stride, int output_distance
#define GURU_PARAMETERS                                                                            \
    int rank, const tw_fftw_iodim *dimensions, int loop_rank, const tw_fftw_iodim *loops
#define GURU64_PARAMETERS                                                                          \
    int rank, const tw_fftw_dimension *dimensions, int loop_rank, const tw_fftw_dimension *loops

/* planners.c */
TWITE_API tw_fftw_plan *FFTW(plan_dft)(int rank, const int *lengths, void *input, void *output,
                                       int sign, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_1d)(int n0, void *input, void *output, int sign, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_2d)(int n0, int n1, void *input, void *output, int sign,
                                          FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_3d)(int n0, int n1, int n2, void *input, void *output,
                                          int sign, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_r2c)(int rank, const int *lengths, void *input, void *output,
                                           FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_r2c_1d)(int n0, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_r2c_2d)(int n0, int n1, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_r2c_3d)(int n0, int n1, int n2, void *input, void *output,
                                              FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_c2r)(int rank, const int *lengths, void *input, void *output,
                                           FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_c2r_1d)(int n0, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_c2r_2d)(int n0, int n1, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_dft_c2r_3d)(int n0, int n1, int n2, void *input, void *output,
                                              FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_r2r)(int rank, const int *lengths, void *input, void *output,
                                       const int *kinds, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_r2r_1d)(int n0, void *input, void *output, int kind0, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_r2r_2d)(int n0, int n1, void *input, void *output, int kind0,
                                          int kind1, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_r2r_3d)(int n0, int n1, int n2, void *input, void *output,
                                          int kind0, int kind1, int kind2, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_many_dft)(MANY_PARAMETERS, int sign, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_many_dft_r2c)(MANY_PARAMETERS, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_many_dft_c2r)(MANY_PARAMETERS, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_many_r2r)(MANY_PARAMETERS, const int *kinds, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_dft)(GURU_PARAMETERS, void *input, void *output, int sign,
                                            FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_dft_r2c)(GURU_PARAMETERS, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_dft_c2r)(GURU_PARAMETERS, void *input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_r2r)(GURU_PARAMETERS, void *input, void *output,
                                            const int *kinds, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_split_dft)(GURU_PARAMETERS, void *real_input,
                                                  void *imaginary_input, void *real_output,
                                                  void *imaginary_output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_split_dft_r2c)(GURU_PARAMETERS, void *input,
                                                      void *real_output, void *imaginary_output,
                                                      FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru_split_dft_c2r)(GURU_PARAMETERS, void *real_input,
                                                      void *imaginary_input, void *output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_dft)(GURU64_PARAMETERS, void *input, void *output,
                                              int sign, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_dft_r2c)(GURU64_PARAMETERS, void *input, void *output,
                                                  FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_dft_c2r)(GURU64_PARAMETERS, void *input, void *output,
                                                  FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_r2r)(GURU64_PARAMETERS, void *input, void *output,
                                              const int *kinds, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_split_dft)(GURU64_PARAMETERS, void *real_input,
                                                    void *imaginary_input, void *real_output,
                                                    void *imaginary_output, FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_split_dft_r2c)(GURU64_PARAMETERS, void *input,
                                                        void *real_output, void *imaginary_output,
                                                        FLAGS);
TWITE_API tw_fftw_plan *FFTW(plan_guru64_split_dft_c2r)(GURU64_PARAMETERS, void *real_input,
                                                        void *imaginary_input, void *output, FLAGS);

/* plans.c */
TWITE_API void FFTW(execute)(tw_fftw_plan *plan);
TWITE_API void FFTW(execute_dft)(tw_fftw_plan *plan, void *input, void *output);
TWITE_API void FFTW(execute_dft_r2c)(tw_fftw_plan *plan, void *input, void *output);
TWITE_API void FFTW(execute_dft_c2r)(tw_fftw_plan *plan, void *input, void *output);
TWITE_API void FFTW(execute_r2r)(tw_fftw_plan *plan, void *input, void *output);
TWITE_API void FFTW(execute_split_dft)(tw_fftw_plan *plan, void *real_input, void *imaginary_input,
                                       void *real_output, void *imaginary_output);
TWITE_API void FFTW(execute_split_dft_r2c)(tw_fftw_plan *plan, void *input, void *real_output,
                                           void *imaginary_output);
TWITE_API void FFTW(execute_split_dft_c2r)(tw_fftw_plan *plan, void *real_input,
                                           void *imaginary_input, void *output);
TWITE_API tw_fftw_plan *FFTW(copy_plan)(tw_fftw_plan *plan);
TWITE_API void FFTW(destroy_plan)(tw_fftw_plan *plan);
TWITE_API void FFTW(flops)(const tw_fftw_plan *plan, double *adds, double *multiplies,
                           double *fused);
TWITE_API double FFTW(cost)(const tw_fftw_plan *plan);
TWITE_API double FFTW(estimate_cost)(const tw_fftw_plan *plan);
TWITE_API void FFTW(fprint_plan)(const tw_fftw_plan *plan, FILE *file);
TWITE_API void FFTW(print_plan)(const tw_fftw_plan *plan);
TWITE_API char *FFTW(sprint_plan)(const tw_fftw_plan *plan);

/* support.c */
TWITE_API extern const char FFTW(version)[];
TWITE_API extern const char FFTW(cc)[];
TWITE_API extern const char FFTW(codelet_optim)[];
TWITE_API void *FFTW(malloc)(size_t bytes);
TWITE_API void *FFTW(alloc_real)(size_t count);
TWITE_API void *FFTW(alloc_complex)(size_t count);
TWITE_API void FFTW(free)(void *array);
TWITE_API int FFTW(alignment_of)(const void *array);
TWITE_API int FFTW(init_threads)(void);
TWITE_API void FFTW(plan_with_nthreads)(int threads);
TWITE_API int FFTW(planner_nthreads)(void);
TWITE_API void FFTW(make_planner_thread_safe)(void);
TWITE_API void FFTW(threads_set_callback)(void (*parallel_loop)(void), void *context);
TWITE_API void FFTW(set_timelimit)(double seconds);
TWITE_API void FFTW(cleanup)(void);
TWITE_API void FFTW(cleanup_threads)(void);

/* wisdom.c */
TWITE_API int FFTW(import_wisdom)(int (*read)(void *source), void *source);
TWITE_API int FFTW(import_wisdom_from_file)(FILE *file);
TWITE_API int FFTW(import_wisdom_from_filename)(const char *path);
TWITE_API int FFTW(import_wisdom_from_string)(const char *text);
TWITE_API int FFTW(import_system_wisdom)(void);
TWITE_API void FFTW(export_wisdom)(void (*write)(char character, void *sink), void *sink);
TWITE_API void FFTW(export_wisdom_to_file)(FILE *file);
TWITE_API int FFTW(export_wisdom_to_filename)(const char *path);
TWITE_API char *FFTW(export_wisdom_to_string)(void);
TWITE_API void FFTW(forget_wisdom)(void);

#endif
