/* The calls of one precision. fftw3.h includes this once for each, and programs include that. */

typedef struct TWITE_FFTW(plan_s) * TWITE_FFTW(plan);
typedef enum twite_fftw_kind TWITE_FFTW(r2r_kind);
typedef struct twite_fftw_iodim TWITE_FFTW(iodim);
typedef struct twite_fftw_iodim64 TWITE_FFTW(iodim64);
typedef int (*TWITE_FFTW(read_char_func))(void *source);
typedef void (*TWITE_FFTW(write_char_func))(char character, void *sink);

/* The basic planners */
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft)
(int rank, const int *n, TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign,
 unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_1d)
(int n0, TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_2d)
(int n0, int n1, TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_3d)
(int n0, int n1, int n2, TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign,
 unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_r2c)
(int rank, const int *n, TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_r2c_1d)(int n0, TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_r2c_2d)
(int n0, int n1, TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_r2c_3d)
(int n0, int n1, int n2, TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_c2r)
(int rank, const int *n, TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_c2r_1d)(int n0, TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_c2r_2d)
(int n0, int n1, TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_dft_c2r_3d)
(int n0, int n1, int n2, TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_r2r)
(int rank, const int *n, TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out,
 const TWITE_FFTW(r2r_kind) * kinds, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_r2r_1d)
(int n0, TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out, TWITE_FFTW(r2r_kind) kind0, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_r2r_2d)
(int n0, int n1, TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out, TWITE_FFTW(r2r_kind) kind0,
 TWITE_FFTW(r2r_kind) kind1, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_r2r_3d)
(int n0, int n1, int n2, TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out, TWITE_FFTW(r2r_kind) kind0,
 TWITE_FFTW(r2r_kind) kind1, TWITE_FFTW(r2r_kind) kind2, unsigned flags);

/* The advanced ones */
TWITE_FFTW(plan)
TWITE_FFTW(plan_many_dft)
(int rank, const int *n, int count, TWITE_FFTW(complex) * in, const int *in_embed, int in_stride,
 int in_distance, TWITE_FFTW(complex) * out, const int *out_embed, int out_stride, int out_distance,
 int sign, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_many_dft_r2c)
(int rank, const int *n, int count, TWITE_FFTW_REAL *in, const int *in_embed, int in_stride,
 int in_distance, TWITE_FFTW(complex) * out, const int *out_embed, int out_stride, int out_distance,
 unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_many_dft_c2r)
(int rank, const int *n, int count, TWITE_FFTW(complex) * in, const int *in_embed, int in_stride,
 int in_distance, TWITE_FFTW_REAL *out, const int *out_embed, int out_stride, int out_distance,
 unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_many_r2r)
(int rank, const int *n, int count, TWITE_FFTW_REAL *in, const int *in_embed, int in_stride,
 int in_distance, TWITE_FFTW_REAL *out, const int *out_embed, int out_stride, int out_distance,
 const TWITE_FFTW(r2r_kind) * kinds, unsigned flags);

/* The guru ones */
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_dft)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_dft_r2c)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_dft_c2r)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_r2r)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out, const TWITE_FFTW(r2r_kind) * kinds, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_split_dft)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW_REAL *real_in, TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *real_out,
 TWITE_FFTW_REAL *imaginary_out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_split_dft_r2c)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *real_out, TWITE_FFTW_REAL *imaginary_out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru_split_dft_c2r)
(int rank, const TWITE_FFTW(iodim) * dimensions, int loop_rank, const TWITE_FFTW(iodim) * loops,
 TWITE_FFTW_REAL *real_in, TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_dft)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW(complex) * in, TWITE_FFTW(complex) * out, int sign, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_dft_r2c)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW(complex) * out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_dft_c2r)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW(complex) * in, TWITE_FFTW_REAL *out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_r2r)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out, const TWITE_FFTW(r2r_kind) * kinds, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_split_dft)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW_REAL *real_in, TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *real_out,
 TWITE_FFTW_REAL *imaginary_out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_split_dft_r2c)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *real_out, TWITE_FFTW_REAL *imaginary_out, unsigned flags);
TWITE_FFTW(plan)
TWITE_FFTW(plan_guru64_split_dft_c2r)
(int rank, const TWITE_FFTW(iodim64) * dimensions, int loop_rank, const TWITE_FFTW(iodim64) * loops,
 TWITE_FFTW_REAL *real_in, TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *out, unsigned flags);

/* Plans */
void TWITE_FFTW(execute)(TWITE_FFTW(plan) plan);
void TWITE_FFTW(execute_dft)(TWITE_FFTW(plan) plan, TWITE_FFTW(complex) * in,
                             TWITE_FFTW(complex) * out);
void TWITE_FFTW(execute_dft_r2c)(TWITE_FFTW(plan) plan, TWITE_FFTW_REAL *in,
                                 TWITE_FFTW(complex) * out);
void TWITE_FFTW(execute_dft_c2r)(TWITE_FFTW(plan) plan, TWITE_FFTW(complex) * in,
                                 TWITE_FFTW_REAL *out);
void TWITE_FFTW(execute_r2r)(TWITE_FFTW(plan) plan, TWITE_FFTW_REAL *in, TWITE_FFTW_REAL *out);
void TWITE_FFTW(execute_split_dft)(TWITE_FFTW(plan) plan, TWITE_FFTW_REAL *real_in,
                                   TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *real_out,
                                   TWITE_FFTW_REAL *imaginary_out);
void TWITE_FFTW(execute_split_dft_r2c)(TWITE_FFTW(plan) plan, TWITE_FFTW_REAL *in,
                                       TWITE_FFTW_REAL *real_out, TWITE_FFTW_REAL *imaginary_out);
void TWITE_FFTW(execute_split_dft_c2r)(TWITE_FFTW(plan) plan, TWITE_FFTW_REAL *real_in,
                                       TWITE_FFTW_REAL *imaginary_in, TWITE_FFTW_REAL *out);
TWITE_FFTW(plan) TWITE_FFTW(copy_plan)(TWITE_FFTW(plan) plan);
void TWITE_FFTW(destroy_plan)(TWITE_FFTW(plan) plan);
void TWITE_FFTW(flops)(TWITE_FFTW(plan) plan, double *adds, double *multiplies, double *fused);
double TWITE_FFTW(cost)(TWITE_FFTW(plan) plan);
double TWITE_FFTW(estimate_cost)(TWITE_FFTW(plan) plan);
void TWITE_FFTW(print_plan)(TWITE_FFTW(plan) plan);
void TWITE_FFTW(fprint_plan)(TWITE_FFTW(plan) plan, FILE *file);
char *TWITE_FFTW(sprint_plan)(TWITE_FFTW(plan) plan);

/* Memory, threads and the rest */
void *TWITE_FFTW(malloc)(size_t bytes);
TWITE_FFTW_REAL *TWITE_FFTW(alloc_real)(size_t count);
TWITE_FFTW(complex) * TWITE_FFTW(alloc_complex)(size_t count);
void TWITE_FFTW(free)(void *array);
int TWITE_FFTW(alignment_of)(TWITE_FFTW_REAL *array);
int TWITE_FFTW(init_threads)(void);
void TWITE_FFTW(plan_with_nthreads)(int threads);
int TWITE_FFTW(planner_nthreads)(void);
void TWITE_FFTW(make_planner_thread_safe)(void);
void TWITE_FFTW(threads_set_callback)(void (*loop)(void *(*work)(char *), char *jobs,
                                                   size_t job_bytes, int count, void *context),
                                      void *context);
void TWITE_FFTW(set_timelimit)(double seconds);
void TWITE_FFTW(cleanup)(void);
void TWITE_FFTW(cleanup_threads)(void);
extern const char TWITE_FFTW(version)[], TWITE_FFTW(cc)[], TWITE_FFTW(codelet_optim)[];

/* Wisdom */
int TWITE_FFTW(import_wisdom)(TWITE_FFTW(read_char_func) read_character, void *source);
int TWITE_FFTW(import_wisdom_from_file)(FILE *file);
int TWITE_FFTW(import_wisdom_from_filename)(const char *path);
int TWITE_FFTW(import_wisdom_from_string)(const char *text);
int TWITE_FFTW(import_system_wisdom)(void);
void TWITE_FFTW(export_wisdom)(TWITE_FFTW(write_char_func) write_character, void *sink);
void TWITE_FFTW(export_wisdom_to_file)(FILE *file);
int TWITE_FFTW(export_wisdom_to_filename)(const char *path);
char *TWITE_FFTW(export_wisdom_to_string)(void);
void TWITE_FFTW(forget_wisdom)(void);

#undef TWITE_FFTW_REAL
#undef TWITE_FFTW
