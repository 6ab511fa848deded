/* Problems for the tests, and their right answers. */
#include <math.h>
#include <stdlib.h>

#include "fft/fft_trial.h"
#include "support/mixed_radix.h"

const size_t telling_lengths[] = {
    /* Shorter than a vector */
    1, 2, 3, 4, 5, 7, 8, 12,
    /* In registers */
    16, 32, 64, 128, 256, 512,
    /* Direct */
    48, 320, 768, 1024, 1920, 4096, 7168, 32768,
    /* In three passes */
    65536, 256 * 225, 256 * 11 * 13, SCALED(1 << 18, 1 << 17),
    /* Six-step */
    45, 100, 243, 1000, 1001, 2 * 61 * 59, 11025, 44100,
    /* Bluestein */
    61, 67, 2 * 67, 127, 257, 16 * 67, 1031, 0};

problem of_kind(problem task, size_t kind) {
    task.precision = kind & 1 ? TWITE_F64 : TWITE_F32;
    task.real = kind & 2;
    task.inverse = kind & 4;
    return task;
}

problem rows_of(size_t count, size_t length) {
    return (problem){.rank = 2, .batch_rank = 1, .shape = {count, length}};
}

twite_fft_options options_of(const problem *task) {
    return (twite_fft_options){.size = sizeof(twite_fft_options),
                               .rank = task->rank,
                               .shape = task->shape,
                               .batch_rank = task->batch_rank,
                               .input_strides = task->strided[INPUT] ? task->strides[INPUT] : NULL,
                               .output_strides =
                                   task->strided[OUTPUT] ? task->strides[OUTPUT] : NULL,
                               .precision = task->precision,
                               .real = task->real,
                               .inverse = task->inverse,
                               .norm = task->norm,
                               .in_place = task->in_place};
}

bool is_real(const problem *task, int side) {
    return task->real && side == (task->inverse ? OUTPUT : INPUT);
}

size_t extent_of(const problem *task, int side, size_t axis) {
    bool halved = task->real && !is_real(task, side) && axis + 1 == task->rank;
    return halved ? task->shape[axis] / 2 + 1 : task->shape[axis];
}

size_t count_of(const problem *task, int side) {
    size_t count = 1;
    for (size_t axis = 0; axis < task->rank; axis++)
        count *= extent_of(task, side, axis);
    return count;
}

size_t element_bytes(const problem *task, int side) {
    size_t bytes = task->precision == TWITE_F32 ? sizeof(float) : sizeof(double);
    return is_real(task, side) ? bytes : 2 * bytes;
}

size_t points_of(const problem *task) {
    size_t points = 1;
    for (size_t axis = task->batch_rank; axis < task->rank; axis++)
        points *= task->shape[axis];
    return points;
}

double scale_of(const problem *task) {
    double points = (double)points_of(task);
    if (task->norm == TWITE_FFT_NORM_ORTHO)
        return 1 / sqrt(points);
    twite_fft_norm dividing = task->inverse ? TWITE_FFT_NORM_BACKWARD : TWITE_FFT_NORM_FORWARD;
    return task->norm == dividing ? 1 / points : 1;
}

static size_t random_extent(size_t most) {
    static const size_t factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 7, 16, 16, 64};
    size_t extent = 1;
    switch (random_below(4)) {
    case 0:
        extent = 1 + random_below(9);
        break;
    case 1:
        extent = 1 + random_below(random_below(4) ? 70 : 600);
        break;
    case 2:
        extent = (size_t)1 << random_below(12);
        break;
    default:
        for (size_t left = 1 + random_below(5); left > 0; left--)
            extent *= factors[random_below(TW_COUNT(factors))];
    }
    return extent <= most ? extent : 1 + random_below(tw_min(most, 40));
}

/* Dimensions that nest in a random order, with gaps, of either sign. */
static void nest_strides(problem *task, int side, bool contiguous_rows) {
    size_t order[MOST_AXES] = {0};
    for (size_t i = 0; i < task->rank; i++)
        order[i] = task->rank - 1 - i;
    size_t fixed = contiguous_rows ? 1 : random_below(task->rank + 1);
    for (size_t i = fixed; i < task->rank; i++) {
        size_t other = i + random_below(task->rank - i);
        size_t held = order[i];
        order[i] = order[other];
        order[other] = held;
    }
    size_t span = 1;
    for (size_t i = 0; i < task->rank; i++) {
        bool free_choice = i > 0 || !contiguous_rows;
        size_t step = span + (free_choice && random_below(3) == 0 ? 1 + random_below(3) : 0);
        bool falls = free_choice && random_below(4) == 0;
        task->strides[side][order[i]] = falls ? -(ptrdiff_t)step : (ptrdiff_t)step;
        span += step * (extent_of(task, side, order[i]) - 1);
    }
}

void choose_strides(problem *task) {
    if (!task->in_place) {
        nest_strides(task, INPUT, false);
        nest_strides(task, OUTPUT, false);
        return;
    }
    int complex_side = task->inverse ? INPUT : OUTPUT;
    nest_strides(task, complex_side, task->real);
    for (size_t axis = 0; axis < task->rank; axis++) {
        ptrdiff_t numbers = task->real && axis + 1 < task->rank ? 2 : 1;
        task->strides[!complex_side][axis] = numbers * task->strides[complex_side][axis];
    }
}

problem random_problem(size_t most_points) {
    problem task = of_kind((problem){0}, random_below(KINDS));
    task.rank = 1 + random_below(random_below(4) ? 3 : MOST_AXES);
    task.batch_rank = random_below(task.rank);
    task.norm = (twite_fft_norm)random_below(4);
    task.in_place = random_below(3) == 0;
    size_t first = random_below(task.rank);
    for (size_t i = 0; i < task.rank; i++) {
        size_t extent = random_extent(most_points);
        task.shape[(first + i) % task.rank] = extent;
        most_points /= tw_max(extent, 1);
    }
    task.strided[INPUT] = random_below(3) > 0;
    task.strided[OUTPUT] = task.in_place ? task.strided[INPUT] : random_below(3) > 0;
    choose_strides(&task);
    return task;
}

setting random_setting(const problem *task) {
    setting how = {.threads = 1 + random_below(3)};
    how.same_buffer = task->in_place;
    how.at_start = random_below(2);
    for (int side = INPUT; side <= OUTPUT; side++)
        how.slack[side] = random_below(2) * random_below(64);
    return how;
}

/* With all the bits of a double. */
static double random_double(void) {
    double high = random_float();
    return high + 0x1p-24 * random_float() + 0x1p-48 * (double)random_below(1 << 24) / (1 << 24);
}

double complex *random_input(const problem *task) {
    size_t count = count_of(task, INPUT);
    double complex *values = must_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = random_double();
        if (!is_real(task, INPUT))
            values[i] += random_double() * (double complex)I;
    }
    return values;
}

/* From the first `from` bins of each row to `to`, by the symmetry of a real signal's spectrum. */
static double complex *resized_rows(double complex *values, size_t rows, size_t from, size_t to) {
    double complex *resized = must_allocate(rows * to, sizeof *resized);
    for (size_t row = 0; row < rows; row++) {
        const double complex *bins = values + row * from;
        for (size_t i = 0; i < to; i++)
            resized[row * to + i] = i < from ? bins[i] : conj(bins[to - i]);
    }
    free(values);
    return resized;
}

double complex *expected_output(const problem *task, const double complex *input) {
    size_t count = count_of(task, INPUT);
    double complex *values = must_allocate(count, sizeof *values);
    memcpy(values, input, count * sizeof *values);
    size_t last = task->rank - 1;
    size_t length = task->shape[last];
    size_t width = extent_of(task, INPUT, last);
    size_t rows = count / width;
    for (size_t axis = last, step = width; axis-- > task->batch_rank; step *= task->shape[axis])
        reference_axis(values, count, task->shape[axis], step, task->inverse);
    values = resized_rows(values, rows, width, length);
    reference_axis(values, rows * length, length, 1, task->inverse);
    double scale = scale_of(task);
    bool real = is_real(task, OUTPUT);
    for (size_t i = 0; i < rows * length; i++)
        values[i] = scale * (real ? creal(values[i]) : values[i]);
    return resized_rows(values, rows, length, extent_of(task, OUTPUT, last));
}

/* Rounding errors add up as a random walk over the levels. The factor is the 2.5 that large primes
 * may cost, doubled for the reference's own error and for results of few values. */
double tolerance_of(const problem *task) {
    double unit = task->precision == TWITE_F32 ? 0x1p-24 : 0x1p-53;
    return 5 * unit * fmax(sqrt(log2((double)points_of(task))), 2);
}
