/* The convolution in three passes over memory, with nothing put in order.
 *
 * The samples are a matrix with a row for each frame. The first pass transforms down its columns,
 * which gives the bins within a channel. The second transforms across its rows, which gives the
 * channels. The third takes `lanes` channels at a time, multiplies them by their chirp, and
 * transforms them down again. That leaves their frames reversed and scrambled, as `offsets` says.
 */
#include "core/error.h"
#include "fft/scrambled/column.h"
#include "radio/dedisperse/convolver.h"

/* The last stages of a column work through so many points at a time, which stay in L1. */
enum { CHUNK_POINTS = 128 };

typedef struct tables {
    const tw_scrambled_kernels *kernels;
    tw_column down, across, back;
    tw_fft_stage twist; /* The first stage across, */
    float *twists;      /* and its twiddles for each block of rows. */
    size_t twists_pitch;
    size_t columns, blocks, block_pitch;
    size_t strips, strip_pitch; /* Those that share the cache lines of the samples go together. */
    uint32_t *sources;          /* Of each column's point in a block, after the second pass. */
    /* For each lane of each block, its bin in a channel, and where that goes in a series. The
     * mirror images follow. */
    uint32_t *bins, *targets;
} tables;

/* In half bins. */
static uint64_t frequency_of(const tw_convolver *self, const tables *own, size_t row) {
    return (uint64_t)own->down.bins[row] * (self->overlap.real ? 1 : 2);
}

static void fill_twists(const tw_convolver *self, const tables *own, const tw_roots *roots) {
    size_t lanes = own->kernels->lanes;
    size_t legs = own->twist.radix;
    size_t leg_columns = own->columns / legs;
    for (size_t row = 0; row < own->blocks * lanes; row++) {
        float *to = own->twists + row / lanes * own->twists_pitch + row % lanes;
        for (size_t i = 1; i < legs + leg_columns; i++, to += 2 * lanes) {
            size_t column = i < legs ? i * leg_columns : i - legs;
            tw_complex root = tw_root(roots, frequency_of(self, own, row) * column, roots->order);
            to[0] = (float)root.re;
            to[lanes] = (float)root.im;
        }
    }
}

static void fill_places(tw_convolver *self, const tables *own, uint32_t *offsets) {
    const tw_overlap *overlap = &self->overlap;
    size_t length = overlap->length;
    size_t rows = own->down.group_length;
    for (size_t point = 0; point < own->columns; point++)
        own->sources[own->across.bins[point]] = (uint32_t)tw_fft_offset(own->kernels, point);
    for (size_t i = 0; i < length; i++) {
        size_t bin = (size_t)frequency_of(self, own, i % rows) / 2;
        own->bins[i] = (uint32_t)(i < rows ? bin : length - 1 - bin);
        own->targets[i] = (uint32_t)tw_fft_offset(own->kernels, own->bins[i] ^ length / 2);
        offsets[(length - own->back.bins[i]) % length] = (uint32_t)tw_fft_offset(own->kernels, i);
    }
    self->offsets = offsets + overlap->lead;
}

static void fill_chirp(const tw_convolver *self, const tables *own) {
    const tw_overlap *overlap = &self->overlap;
    size_t lanes = self->width;
    float *point = self->chirp;
    for (size_t first = 0; first < overlap->coarse_channels * overlap->channels; first += lanes) {
        for (size_t i = 0; i < overlap->length; i++, point += 2 * lanes) {
            for (size_t lane = 0; lane < lanes; lane++)
                tw_put_chirp(self, first + lane, own->bins[i], point + lane, lanes);
        }
    }
}

static twite_status plan_columns(const tw_overlap *overlap, tables *own, tw_arena *arena,
                                 const tw_roots *roots) {
    const tw_scrambled_kernels *kernels = own->kernels;
    static const tw_column_start whole = {1, 0, 1, NULL};
    /* Of a transform twice as long, the outputs 3, 7, 11 and so on. */
    static const tw_column_start half_bins = {4, 3, 1, NULL};
    size_t radix = tw_column_next_radix(kernels, own->columns);
    own->twist = tw_column_stage_shape(kernels, own->columns, radix);
    TW_TRY(tw_column_init(&own->down, arena, kernels, roots, overlap->length << overlap->real,
                          overlap->real ? half_bins : whole));
    TW_TRY(tw_column_init(&own->across, arena, kernels, roots, own->columns,
                          (tw_column_start){radix, 0, radix, NULL}));
    return tw_column_init(&own->back, arena, kernels, roots, overlap->length, whole);
}

static twite_status plan(tw_convolver *self, tw_arena *arena, tw_isa isa) {
    const tw_overlap *overlap = &self->overlap;
    const tw_scrambled_kernels *kernels = tw_scrambled_kernels_for(isa);
    size_t point = tw_fft_point_size(kernels);
    tables *own = self->tables = tw_arena_array(arena, 1, sizeof *own);
    if (!own)
        return TWITE_ERROR_MEMORY;
    *own = (tables){kernels, .columns = overlap->channels << overlap->real};
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, arena, 2 * own->columns * overlap->length));
    TW_TRY(plan_columns(overlap, own, arena, &roots));
    own->blocks = own->down.group_length / kernels->lanes;
    /* Odd numbers of points keep these out of each other's cache sets. */
    own->block_pitch = tw_fft_offset(kernels, own->columns) | point;
    own->strip_pitch = tw_fft_offset(kernels, own->down.group_length) | point;
    own->strips =
        tw_clamp(TW_CACHE_LINE / tw_sample_bytes(&overlap->geometry.shape) / kernels->lanes, 1,
                 own->columns / kernels->lanes);
    own->twists_pitch = (own->twist.radix - 1 + own->columns / own->twist.radix) * point;
    own->twists = tw_arena_array(arena, own->blocks * own->twists_pitch, sizeof(float));
    own->sources = tw_arena_array(arena, own->columns, sizeof(uint32_t));
    own->bins = tw_arena_array(arena, overlap->length, sizeof(uint32_t));
    own->targets = tw_arena_array(arena, overlap->length, sizeof(uint32_t));
    uint32_t *offsets = tw_arena_array(arena, overlap->length, sizeof(uint32_t));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    self->width = kernels->lanes;
    self->spectrum_bytes =
        tw_round_up(own->blocks * own->block_pitch * sizeof(float), TW_CACHE_LINE);
    self->series_bytes = tw_fft_offset(kernels, overlap->length) * sizeof(float);
    self->work_bytes = tw_round_up(overlap->length * sizeof(char *) +
                                       own->strips * own->strip_pitch * sizeof(float),
                                   TW_CACHE_LINE);
    fill_twists(self, own, &roots);
    fill_places(self, own, offsets);
    fill_chirp(self, own);
    return TWITE_OK;
}

static void run_column(const tw_column *column, float *data) {
    size_t next_blocks[TW_COLUMN_MAX_STAGES] = {0};
    size_t points = column->groups * column->group_length;
    for (size_t end = 0; end < points;) {
        end = tw_min(end + CHUNK_POINTS, points);
        tw_column_run_through(column, column->stage_count, data, end, next_blocks);
    }
}

/* Its last stage turns the strip into points of the blocks. */
static void run_down(const tables *own, float *strip, float *points) {
    const tw_scrambled_kernels *kernels = own->kernels;
    size_t last = own->down.stage_count - 1;
    size_t next_blocks[TW_COLUMN_MAX_STAGES] = {0};
    size_t chunk = tw_min(CHUNK_POINTS, own->down.group_length);
    for (size_t first = 0; first < own->down.group_length; first += chunk) {
        tw_column_run_through(&own->down, last, strip, first + chunk, next_blocks);
        kernels->turn(strip + tw_fft_offset(kernels, first), chunk / kernels->radix,
                      tw_fft_offset(kernels, kernels->radix),
                      own->down.stages[last].twiddles +
                          first / kernels->radix * 2 * (kernels->radix - 1),
                      points + first / kernels->lanes * own->block_pitch, own->block_pitch,
                      &(tw_prefetch){0});
    }
}

static void forward(const tw_convolver *self, tw_blocks blocks, float *spectrum, char *work) {
    const tables *own = self->tables;
    const tw_frame_shape *shape = &self->overlap.geometry.shape;
    size_t lanes = own->kernels->lanes;
    size_t sample_bytes = tw_sample_bytes(shape);
    const char **rows = (const char **)(void *)work;
    for (size_t row = 0; row < self->overlap.length; row++) {
        rows[row] = blocks.first;
        blocks.first += own->columns * sample_bytes;
        blocks.first = blocks.first == blocks.end ? blocks.start : blocks.first;
    }
    tw_strip_load load = {rows, own->down.group_length, .strips = own->strips,
                          .columns = (float *)(void *)(rows + self->overlap.length),
                          .column_pitch = own->strip_pitch};
    for (size_t column = 0; column < own->columns; column += lanes) {
        size_t strip = column / lanes % own->strips;
        load.first_byte = column * sample_bytes;
        if (strip == 0)
            self->kernels->load_strips[shape->type][shape->real](&load);
        run_down(own, load.columns + strip * own->strip_pitch,
                 spectrum + tw_fft_offset(own->kernels, column));
    }
    for (size_t block = 0; block < own->blocks; block++, spectrum += own->block_pitch) {
        own->kernels->twist[tw_log2(own->twist.radix) - 1](
            &own->twist, spectrum, own->twists + block * own->twists_pitch, &(tw_prefetch){0});
        run_column(&own->across, spectrum);
    }
}

static float *backward(const tw_convolver *self, const float *spectrum, const float *chirp,
                       size_t channel, float *room, char *work) {
    (void)work;
    const tables *own = self->tables;
    const tw_overlap *overlap = &self->overlap;
    size_t rows = own->down.group_length;
    uint32_t sources[TW_FFT_MAX_LANES];
    for (size_t side = 0; side <= overlap->real; side++) {
        for (size_t lane = 0; lane < self->width; lane++) {
            size_t column = channel + lane;
            sources[lane] = own->sources[!overlap->real ? column ^ own->columns / 2
                                         : side         ? own->columns - 1 - column
                                                        : column];
        }
        self->kernels->gather_bins[side](&(tw_bin_gather){
            spectrum, own->blocks, own->block_pitch, sources, chirp + side * rows * 2 * self->width,
            own->targets + side * rows, room});
    }
    run_column(&own->back, room);
    return room;
}

const tw_convolution tw_convolution_in_lanes = {plan, forward, backward};
