#include "fft/fft_trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Fills the gaps. As a float or a double it is a NaN, which spoils a result that reads it. */
enum { FILLER = 0xFF };

/* Byte offsets of the elements, in C order, and the range that they span. */
typedef struct layout {
    size_t count;
    ptrdiff_t *offsets;
    ptrdiff_t low, high;
} layout;

typedef struct guarded {
    char *pages;
    size_t bytes; /* Without the guard page on each side. */
    char *origin;
} guarded;

static void name_problem(const problem *task) {
    print_error("%s %s %s, norm %d%s, batch rank %zu; extent (input stride, output stride):",
                task->precision == TWITE_F32 ? "float" : "double", task->real ? "real" : "complex",
                task->inverse ? "inverse" : "forward", task->norm,
                task->in_place ? ", in place" : "", task->batch_rank);
    for (size_t axis = 0; axis < task->rank; axis++) {
        char strides[2][24] = {"packed", "packed"};
        for (int side = INPUT; side <= OUTPUT; side++) {
            if (task->strided[side])
                snprintf(strides[side], sizeof strides[side], "%td", task->strides[side][axis]);
        }
        print_error(" %zu (%s, %s)", task->shape[axis], strides[INPUT], strides[OUTPUT]);
    }
    print_error("\n");
}

static void require(const problem *task, bool holds, const char *fault) {
    if (holds)
        return;
    name_problem(task);
    fail_msg("%s", fault);
}

static void require_ok(const problem *task, twite_status status) {
    require(task, status == TWITE_OK, twite_error_message());
}

static layout layout_of(const problem *task, int side) {
    ptrdiff_t bytes = (ptrdiff_t)element_bytes(task, side);
    layout made = {1, must_allocate(count_of(task, side), sizeof(ptrdiff_t)), 0, bytes};
    ptrdiff_t packed = 1;
    for (size_t axis = task->rank; axis-- > 0;) {
        size_t extent = extent_of(task, side, axis);
        ptrdiff_t step = bytes * (task->strided[side] ? task->strides[side][axis] : packed);
        for (size_t i = made.count; i < made.count * extent; i++)
            made.offsets[i] = made.offsets[i - made.count] + step;
        made.count *= extent;
        *(step < 0 ? &made.low : &made.high) += step * (ptrdiff_t)(extent - 1);
        bool padded = task->in_place && is_real(task, side) && axis + 1 == task->rank;
        packed *= (ptrdiff_t)(padded ? 2 * (extent / 2 + 1) : extent);
    }
    return made;
}

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static guarded map_guarded(const layout *places, bool at_start, size_t slack) {
    size_t page = page_bytes();
    size_t needed = (size_t)(places->high - places->low) + slack;
    guarded made = {.bytes = (needed + page - 1) / page * page};
    char *start = mmap(NULL, made.bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED);
    made.pages = start + page;
    assert_int_equal(mprotect(made.pages, made.bytes, PROT_READ | PROT_WRITE), 0);
    memset(made.pages, FILLER, made.bytes);
    made.origin = made.pages + (at_start ? slack : made.bytes - needed) - places->low;
    return made;
}

static void unmap_guarded(guarded array) {
    munmap(array.pages - page_bytes(), array.bytes + 2 * page_bytes());
}

static void load(const problem *task, int side, const layout *places, const char *origin,
                 double complex *values) {
    size_t bytes = element_bytes(task, side);
    for (size_t i = 0; i < places->count; i++) {
        float complex narrow = 0;
        double complex wide = 0;
        memcpy(task->precision == TWITE_F32 ? (void *)&narrow : &wide, origin + places->offsets[i],
               bytes);
        values[i] = task->precision == TWITE_F32 ? narrow : wide;
    }
}

void write_array(const problem *task, char *origin, double complex *values) {
    layout places = layout_of(task, INPUT);
    size_t bytes = element_bytes(task, INPUT);
    for (size_t i = 0; i < places.count; i++) {
        float complex narrow = (float complex)values[i];
        memcpy(origin + places.offsets[i],
               task->precision == TWITE_F32 ? (const void *)&narrow : &values[i], bytes);
    }
    load(task, INPUT, &places, origin, values);
    free(places.offsets);
}

double complex *read_array(const problem *task, int side, const char *origin) {
    layout places = layout_of(task, side);
    double complex *values = must_allocate(places.count, sizeof *values);
    load(task, side, &places, origin, values);
    free(places.offsets);
    return values;
}

/* Filler cannot tell a gap that was copied from another gap, so the output's gaps count up. */
static void mark_gaps(guarded array) {
    for (size_t i = 0; i < array.bytes; i += 4)
        array.pages[i] = (char)(i / 4 % 251);
}

static void copy_elements(const layout *places, size_t bytes, char *to, const char *from) {
    for (size_t i = 0; i < places->count; i++)
        memcpy(to + places->offsets[i], from + places->offsets[i], bytes);
}

double complex *run_plan(const problem *task, const twite_fft_plan *plan,
                         twite_fft_workspace *workspace, setting how, double complex *input) {
    layout places[2] = {layout_of(task, INPUT), layout_of(task, OUTPUT)};
    /* In place, the complex elements cover the real ones and their padding. */
    int written = how.same_buffer && task->inverse ? INPUT : OUTPUT;
    guarded to = map_guarded(&places[written], how.at_start, how.slack[OUTPUT]);
    guarded from =
        how.same_buffer ? to : map_guarded(&places[INPUT], how.at_start, how.slack[INPUT]);
    mark_gaps(to);
    char *before = must_allocate(to.bytes, 1);
    memcpy(before, to.pages, to.bytes);
    write_array(task, from.origin, input);
    if (!how.same_buffer)
        assert_int_equal(mprotect(from.pages, from.bytes, PROT_READ), 0);

    require_ok(task, twite_fft_execute(plan, workspace, from.origin, to.origin));

    double complex *output = read_array(task, OUTPUT, to.origin);
    copy_elements(&places[written], element_bytes(task, written), before + (to.origin - to.pages),
                  to.origin);
    require(task, memcmp(before, to.pages, to.bytes) == 0, "a gap in the output was written");
    if (!how.same_buffer)
        unmap_guarded(from);
    unmap_guarded(to);
    free(before);
    free(places[INPUT].offsets);
    free(places[OUTPUT].offsets);
    return output;
}

prepared prepare(twite_fft_options options, size_t threads) {
    prepared made = {0};
    if (twite_fft_plan_create(&options, &made.plan) != TWITE_OK ||
        twite_fft_workspace_create(made.plan, threads, &made.workspace) != TWITE_OK)
        fail_msg("%s", twite_error_message());
    return made;
}

void release(prepared made) {
    twite_fft_plan_destroy(made.plan);
    twite_fft_workspace_destroy(made.workspace);
}

double complex *run_with(const problem *task, setting how, double complex *input) {
    prepared run = prepare(options_of(task), how.threads ? how.threads : 1);
    double complex *output = run_plan(task, run.plan, run.workspace, how, input);
    release(run);
    return output;
}

double complex *run_at(const problem *task, double complex *input, char *const origins[2]) {
    prepared run = prepare(options_of(task), 1);
    write_array(task, origins[INPUT], input);
    require_ok(task, twite_fft_execute(run.plan, run.workspace, origins[INPUT], origins[OUTPUT]));
    release(run);
    return read_array(task, OUTPUT, origins[OUTPUT]);
}

void assert_close(const problem *task, const double complex *actual, const double complex *expected,
                  size_t count, double errors) {
    error_sum sum = {0};
    for (size_t i = 0; i < count; i++)
        add_error(&sum, actual[i], expected[i]);
    double tolerance = errors * tolerance_of(task);
    char fault[80];
    snprintf(fault, sizeof fault, "the relative error is %.3g, and may be %.3g",
             sqrt(sum.error / sum.norm), tolerance);
    require(task, error_within(sum, tolerance), fault);
}

void assert_same_bits(const problem *task, const double complex *actual,
                      const double complex *expected, size_t count) {
    require(task, memcmp((const char *)actual, (const char *)expected, count * sizeof *actual) == 0,
            "the bits differ");
}

void assert_right(const problem *task, setting how) {
    double complex *input = random_input(task);
    double complex *output = run_with(task, how, input);
    double complex *expected = expected_output(task, input);
    assert_close(task, output, expected, count_of(task, OUTPUT), 1);
    if (task->in_place) {
        how.same_buffer = !how.same_buffer;
        double complex *other = run_with(task, how, input);
        assert_same_bits(task, other, output, count_of(task, OUTPUT));
        free(other);
    }
    free(expected);
    free(output);
    free(input);
}
