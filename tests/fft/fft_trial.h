/* Runs a transform of any layout between guard pages, on values that the tests see as packed
 * arrays of double complex. */
#ifndef TEST_C_FFT_TRIAL_H
#define TEST_C_FFT_TRIAL_H

#include "core/integer.h"
#include "support/testing.h"
#include "twite/fft.h"

/* Sanitizers take a smaller share of the work. */
#if defined(TW_SANITIZED)
#define SCALED(plain, sanitized) (sanitized)
#else
#define SCALED(plain, sanitized) (plain)
#endif

enum { MOST_AXES = 6 };
enum { INPUT, OUTPUT };

/* As twite_fft_options, but it holds its arrays. */
typedef struct problem {
    size_t rank, batch_rank;
    size_t shape[MOST_AXES];
    bool strided[2];
    ptrdiff_t strides[2][MOST_AXES];
    twite_precision precision;
    bool real, inverse, in_place;
    twite_fft_norm norm;
} problem;

/* Float or double, complex or real, forward or inverse. */
enum { KINDS = 8 };
problem of_kind(problem task, size_t kind);

problem rows_of(size_t count, size_t length);

/* With random strides where `strided` is set. The input's elements are distinct. */
problem random_problem(size_t most_points);
void choose_strides(problem *task);

/* Lengths that between them reach every strategy, for complex and for real rows. 0 ends them. */
extern const size_t telling_lengths[];

/* It points into `task`. */
twite_fft_options options_of(const problem *task);

bool is_real(const problem *task, int side);
size_t extent_of(const problem *task, int side, size_t axis);
size_t count_of(const problem *task, int side);
size_t element_bytes(const problem *task, int side);
size_t points_of(const problem *task); /* Of one transform. */
double scale_of(const problem *task);

/* Noise for the input. The caller frees it, as it does every array that is returned below. */
double complex *random_input(const problem *task);

typedef struct prepared {
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
} prepared;

prepared prepare(twite_fft_options options, size_t threads);
void release(prepared made);

typedef struct setting {
    size_t threads;   /* 0 means 1. */
    bool same_buffer; /* Needs `in_place`. */
    bool at_start;    /* The arrays follow a guard page, rather than end at one. */
    size_t slack[2];  /* Bytes between each array and that page. */
} setting;

setting random_setting(const problem *task);

/* Returns the output, and sets `input` to what the array held, which may be rounded or overlap.
 * The input's pages are read-only. Fails the test if anything but output elements is written. */
double complex *run_with(const problem *task, setting how, double complex *input);
double complex *run_plan(const problem *task, const twite_fft_plan *plan,
                         twite_fft_workspace *workspace, setting how, double complex *input);

/* The same in the caller's memory, on one thread, and without the checks. */
double complex *run_at(const problem *task, double complex *input, char *const origins[2]);

/* Stores the input, and sets `values` to what the array then holds. */
void write_array(const problem *task, char *origin, double complex *values);
double complex *read_array(const problem *task, int side, const char *origin);

/* The plain transform. Its time grows with the largest prime factor. */
double complex *expected_output(const problem *task, const double complex *input);

/* Of the relative L2 error, over any number of values. */
double tolerance_of(const problem *task);

/* These name the problem when they fail. The first allows `errors` times the tolerance. */
void assert_close(const problem *task, const double complex *actual, const double complex *expected,
                  size_t count, double errors);
void assert_same_bits(const problem *task, const double complex *actual,
                      const double complex *expected, size_t count);

/* Compares with the plain transform, and a run in place with one that is not. */
void assert_right(const problem *task, setting how);

#endif
