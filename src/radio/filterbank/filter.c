#include "radio/filterbank/filter.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "radio/filterbank/window.h"

TW_DEFINE_DISPATCH(tw_filter_kernels)

/* From here on, a line misses the weights of a segment by about 10^-7, and a constant by 10^-4. */
enum { LONG_NUMBERS = 1 << 17 };

/* Segments that lie apart are fetched this many ahead. They share a few sets of L1, so more would
 * evict each other. */
enum { AHEAD = 4 };

bool tw_filter_is_long(const tw_frame_shape *shape) {
    return 2 * shape->channels >= LONG_NUMBERS;
}

static double weight_of(const tw_filter *filter, size_t tap, double step) {
    return filter->gain *
           tw_window_at(&filter->shape, (double)(tap * tw_block_steps(&filter->shape)) + step);
}

static size_t step_of(const tw_filter *filter, size_t number) {
    return filter->shape.real ? number : number / 2;
}

/* No sum may wrap. The magnitudes of a number's weights change slowly along the block, and the
 * margin covers what lies between the places tried, and all rounding. */
static void choose_gain(tw_filter *filter) {
    enum { PLACES = 64 };
    double most = 0;
    for (size_t place = 0; place < PLACES; place++) {
        double step = (double)(place * tw_block_steps(&filter->shape)) / PLACES;
        double sum = 0;
        for (size_t tap = 0; tap < filter->shape.taps; tap++)
            sum += fabs(weight_of(filter, tap, step));
        most = fmax(most, sum);
    }
    filter->gain = 0.99 / most;
}

static char *put_weight(const tw_filter *filter, char *to, double weight) {
    if (!filter->peak)
        return mempcpy(to, &(float){(float)weight}, sizeof(float));
    return mempcpy(to, &(int16_t){tw_q15_round(weight)}, sizeof(int16_t));
}

static char *put_segment(const tw_filter *filter, char *to, size_t tap, size_t first) {
    if (!tw_filter_is_long(&filter->shape)) {
        for (size_t number = first; number < first + TW_FILTER_SEGMENT; number++)
            to = put_weight(filter, to,
                            number < 2 * filter->shape.channels
                                ? weight_of(filter, tap, (double)step_of(filter, number))
                                : 0);
        return to;
    }
    /* The line through the two Gauss points is the one of least squares. */
    double middle = (double)step_of(filter, first) - (double)filter->positions[0];
    double reach = (double)step_of(filter, TW_FILTER_SEGMENT) / sqrt(12);
    double before = weight_of(filter, tap, middle - reach);
    double after = weight_of(filter, tap, middle + reach);
    to = put_weight(filter, to, (before + after) / 2);
    return put_weight(filter, to,
                      filter->peak ? (before + after) / 2 : (after - before) / 2 / reach);
}

twite_status tw_filter_init(tw_filter *filter, tw_arena *arena, tw_isa isa,
                            const tw_frame_shape *shape, size_t row_numbers) {
    const tw_filter_kernels *kernels = tw_filter_kernels_for(isa);
    bool fixed = shape->precision == TWITE_Q15;
    bool is_long = tw_filter_is_long(shape);
    size_t output_bytes = fixed ? sizeof(int16_t) : sizeof(float);
    size_t strips = tw_max(row_numbers / TW_FILTER_SEGMENT, 1);
    *filter = (tw_filter){
        .shape = *shape,
        .kernel = (fixed ? kernels->to_fixed : kernels->to_floats)[shape->type][is_long],
        .frames_kernel = fixed || is_long || 2 * shape->channels % TW_FILTER_SEGMENT
                             ? NULL
                             : kernels->frames_to_floats[shape->type],
        .peak = fixed ? kernels->peak[shape->type] : NULL,
        .segment_bytes = TW_FILTER_SEGMENT * tw_number_bytes(shape->type),
        .output_segment_bytes = TW_FILTER_SEGMENT * output_bytes,
        .rows = tw_divide_up(2 * shape->channels, TW_FILTER_SEGMENT) / strips,
        .strips = strips,
        .segment_weight_bytes = shape->taps * (is_long ? 2 : TW_FILTER_SEGMENT) * output_bytes,
        .gain = 1};
    for (size_t i = 0; i < TW_FILTER_SEGMENT; i++)
        filter->positions[i] =
            (float)step_of(filter, i) - (float)step_of(filter, TW_FILTER_SEGMENT - 1) / 2;
    if (fixed)
        choose_gain(filter);
    filter->weights = tw_arena_array(arena, strips * filter->rows, filter->segment_weight_bytes);
    if (!filter->weights)
        return TWITE_ERROR_MEMORY;
    char *to = filter->weights;
    for (size_t i = 0; i < strips * filter->rows; i++) {
        size_t segment = i % filter->rows * strips + i / filter->rows;
        for (size_t tap = 0; tap < shape->taps; tap++)
            to = put_segment(filter, to, tap, segment * TW_FILTER_SEGMENT);
    }
    return TWITE_OK;
}

static void list_blocks(const tw_filter *filter, tw_blocks blocks, size_t count,
                        const char **list) {
    for (size_t i = 0; i < count; i++, blocks = tw_next_blocks(blocks, &filter->shape))
        list[i] = blocks.first;
}

static tw_filter_pass start_pass(const tw_filter *filter, const tw_blocks *blocks, size_t strip,
                                 const char **taps) {
    list_blocks(filter, *blocks, filter->shape.taps, taps);
    return (tw_filter_pass){.taps = taps,
                            .tap_count = filter->shape.taps,
                            .segments = filter->rows,
                            .runs = 1,
                            .offset = strip * filter->segment_bytes,
                            .pitch = filter->strips * filter->segment_bytes,
                            .output_pitch = filter->output_segment_bytes,
                            .weights = filter->weights +
                                       strip * filter->rows * filter->segment_weight_bytes,
                            .positions = filter->positions,
                            .ahead = AHEAD * filter->strips * filter->segment_bytes};
}

static int run_pass(const tw_filter *filter, tw_filter_pass *pass, char *output) {
    pass->output = output;
    if (filter->peak)
        pass->shift = 14 - (unsigned)tw_min(tw_log2(filter->peak(pass) | 1), 14);
    filter->kernel(pass);
    return -(int)pass->shift;
}

/* The kernels read whole segments, so they get a copy of the last. A frame in fixed point that ends
 * inside a segment has no other. */
static int filter_rest(const tw_filter *filter, tw_filter_pass pass, size_t bytes, char *output) {
    char padded[TWITE_SPECTROMETER_MAX_TAPS][TW_FILTER_SEGMENT * sizeof(float)];
    const char *taps[TWITE_SPECTROMETER_MAX_TAPS];
    for (size_t tap = 0; tap < pass.tap_count; tap++) {
        memset(padded[tap], filter->shape.type == TWITE_SAMPLE_U8 ? 128 : 0, filter->segment_bytes);
        taps[tap] = memcpy(padded[tap], pass.taps[tap] + pass.segments * pass.pitch, bytes);
    }
    output += pass.segments * pass.output_pitch;
    pass.weights = filter->weights + pass.segments * filter->segment_weight_bytes;
    pass.taps = taps;
    pass.segments = 1;
    return run_pass(filter, &pass, output);
}

/* Runs a pass over a whole block, and deals its output out in pieces. */
static void deal_pieces(const tw_filter *filter, tw_filter_fn *kernel, tw_filter_pass *pass,
                        char *output) {
    size_t piece_bytes = filter->piece_segments * pass->output_pitch;
    size_t pieces = filter->rows / filter->legs / filter->piece_segments;
    pass->segments = filter->piece_segments;
    for (size_t leg = 0; leg < filter->legs; leg++) {
        for (size_t piece = 0; piece < pieces; piece++) {
            pass->output = output + (piece * filter->legs + leg) * piece_bytes;
            kernel(pass);
            pass->offset += pass->segments * pass->pitch;
            pass->weights =
                (const char *)pass->weights + pass->segments * filter->segment_weight_bytes;
        }
    }
}

int tw_filter_block(const tw_filter *filter, const tw_blocks *blocks, char *output) {
    const char *taps[TWITE_SPECTROMETER_MAX_TAPS];
    tw_filter_pass pass = start_pass(filter, blocks, 0, taps);
    if (filter->legs) {
        deal_pieces(filter, filter->kernel, &pass, output);
        return 0;
    }
    size_t rest = 2 * filter->shape.channels % TW_FILTER_SEGMENT;
    pass.segments -= rest > 0;
    int exponent = pass.segments ? run_pass(filter, &pass, output) : 0;
    return rest ? filter_rest(filter, pass, rest * tw_number_bytes(filter->shape.type), output)
                : exponent;
}

int tw_filter_strip(const tw_filter *filter, const tw_blocks *blocks, size_t strip, size_t legs,
                    char *output) {
    const char *taps[TWITE_SPECTROMETER_MAX_TAPS];
    tw_filter_pass pass = start_pass(filter, blocks, strip, taps);
    pass.segments /= legs;
    pass.output_pitch *= legs;
    int exponent = 0;
    for (size_t leg = 0; leg < legs; leg++) {
        exponent = run_pass(filter, &pass, output + leg * filter->output_segment_bytes);
        pass.offset += pass.segments * pass.pitch;
        pass.weights = (const char *)pass.weights + pass.segments * filter->segment_weight_bytes;
    }
    return exponent;
}

void tw_filter_frames(const tw_filter *filter, const tw_blocks *first, char *output,
                      size_t frame_pitch) {
    const char *blocks[TWITE_SPECTROMETER_MAX_TAPS + TW_FILTER_FRAMES - 1];
    tw_filter_pass pass = start_pass(filter, first, 0, blocks);
    list_blocks(filter, *first, filter->shape.taps + TW_FILTER_FRAMES - 1, blocks);
    pass.output = output;
    pass.frame_pitch = frame_pitch;
    if (filter->legs)
        deal_pieces(filter, filter->frames_kernel, &pass, output);
    else
        filter->frames_kernel(&pass);
}

void tw_filter_pieces(const tw_filter *filter, const tw_blocks *blocks, tw_filter_cut cut,
                      char *output) {
    const char *taps[TWITE_SPECTROMETER_MAX_TAPS];
    tw_filter_pass pass = start_pass(filter, blocks, 0, taps);
    size_t leg_segments = filter->rows / cut.legs;
    pass.segments = cut.count;
    pass.skipped_segments = leg_segments - cut.count;
    /* The legs of all taps share their sets even in L2, so only a few can be prefetched. The last
     * legs prefetch the next pieces of the first. */
    for (size_t leg = 0; leg < cut.legs; leg += pass.runs) {
        size_t segment = leg * leg_segments + cut.first;
        size_t next = leg == 0 ? AHEAD * leg_segments : cut.count - leg * leg_segments;
        pass.runs = leg == 0 ? cut.legs - AHEAD : AHEAD;
        pass.offset = segment * pass.pitch;
        pass.ahead = next * pass.pitch;
        pass.weights_ahead = next * filter->segment_weight_bytes;
        pass.weights = filter->weights + segment * filter->segment_weight_bytes;
        run_pass(filter, &pass, output + leg * cut.count * pass.output_pitch);
    }
}
