#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "fft/scrambled/plan.h"
#include "kernels/check.h"
#include "radio/power/kernels.h"

/* Inputs end at a guard page, start at one, and are misaligned. */
static const size_t slacks[] = {0, AT_START, 1, 6, 35};

/* Loops that the compiler vectorises are tried on every length up to this, for their tails. */
enum { LONGEST_TAIL = 131 };

static const char *const type_names[] = {"i8", "u8", "i16", "f32"};

typedef struct entry_case {
    twite_sample_type type;
    bool windowed, real;
    size_t legs;
} entry_case;

static size_t kept_groups(entry_case is) {
    return is.real ? (is.legs - 1) / 2 : is.legs;
}

static void compare_entry_lane(const tw_scrambled_kernels *fft, entry_case is,
                               const tw_fft_entry *entry, size_t q, size_t lane, error_sum *sum) {
    size_t legs = is.legs;
    double complex values[MOST_LEGS];
    double sums[2] = {0, 0};
    for (size_t j = 0; j < legs; j++) {
        const char *row = entry->samples + j * entry->leg_bytes + q * entry->step_bytes;
        values[j] = is.real ? number_at(row, lane, is.type)
                            : number_at(row, 2 * lane, is.type) +
                                  number_at(row, 2 * lane + 1, is.type) * (double complex)I;
        values[j] *= is.windowed ? (double)entry->window[(q * legs + j) * fft->lanes + lane] : 1;
        sums[legs % 2 ? 0 : j % 2] += creal(values[j]);
    }
    reference_dft(values, legs);
    for (size_t k = is.real; k < is.real + kept_groups(is); k++)
        add_error(sum,
                  lane_of(fft,
                          entry->groups + (k - is.real) * entry->group_pitch +
                              (q + (q >> entry->run_bits)) * 2 * fft->lanes,
                          lane),
                  values[k]);
    for (size_t odd = 0; is.real && odd < 2 - legs % 2; odd++)
        add_error(sum, entry->folded[(odd * entry->butterflies + q) * entry->folded_pitch + lane],
                  sums[odd]);
}

/* Gives the entry pieces to copy meanwhile, where it is one that does. */
static void add_next_pieces(const tw_scrambled_kernels *fft, entry_case is, tw_fft_entry *entry) {
    if (fft->lanes != fft->radix || is.legs != fft->radix << is.real ||
        entry->butterflies * fft->lanes != TW_FFT_PIECE_STEPS ||
        entry->leg_bytes > (size_t)TW_FFT_PIECE_STEPS * TW_FFT_MOST_COPIED_BYTES)
        return;
    entry->next_leg_bytes = 3 * entry->leg_bytes + 1;
    size_t bytes = (is.legs - 1) * entry->next_leg_bytes + entry->leg_bytes;
    char *next = guarded(bytes, 0);
    fill_random(next, bytes, TWITE_SAMPLE_U8);
    entry->next = next;
    entry->next_copy = guarded(is.legs * entry->leg_bytes, 0);
}

static void check_entry(const tw_scrambled_kernels *fft, tw_fft_entry_fn *kernel, entry_case is) {
    size_t legs = is.legs;
    size_t width = fft->lanes * (is.real ? 1 : 2) * number_bytes(is.type);
    error_sum sum = {0};
    bool copied = true;
    for (size_t i = 0; i < TW_COUNT(slacks); i++) {
        /* The first two have the shapes that are compiled with constant strides. */
        size_t spread = i < 2 ? 1 : 3;
        size_t butterflies = i >= 2                                 ? 2 * fft->radix
                             : legs >> is.real == TW_FFT_FEW_GROUPS ? fft->lanes
                             : i == 0 ? TW_FFT_PIECE_STEPS / fft->lanes
                                      : TW_FFT_SMALL_LEAF;
        size_t bytes = (legs * butterflies - 1) * spread * width + width;
        char *samples = guarded(bytes, slacks[i]);
        fill_random(samples, bytes / number_bytes(is.type), is.type);
        tw_fft_entry entry = {
            .samples = samples,
            .leg_bytes = butterflies * spread * width,
            .step_bytes = spread * width,
            .butterflies = butterflies,
            .window = is.windowed ? random_floats(legs * butterflies * fft->lanes) : NULL,
            .groups = random_floats(span_of(fft, kept_groups(is) * butterflies)),
            .group_pitch = tw_fft_offset(fft, butterflies),
            .folded =
                is.real ? random_floats(((2 * butterflies - 1) * spread + 1) * fft->lanes) : NULL,
            .run_bits = tw_log2(i < 2 ? butterflies : fft->radix),
            .folded_pitch = spread * fft->lanes,
            .odd_offset = butterflies * spread * fft->lanes};
        add_next_pieces(fft, is, &entry);
        kernel(&entry);
        for (size_t leg = 0; entry.next && leg < legs; leg++)
            copied =
                copied && memcmp(entry.next_copy + leg * entry.leg_bytes,
                                 entry.next + leg * entry.next_leg_bytes, entry.leg_bytes) == 0;
        for (size_t j = 0; j < butterflies * fft->lanes; j++)
            compare_entry_lane(fft, is, &entry, j / fft->lanes, j % fft->lanes, &sum);
    }
    report(copied && error_within(sum, float_tolerance(legs)), (any_kernel *)kernel,
           "entry of %zu %s %s legs%s", legs, is.real ? "real" : "complex", type_names[is.type],
           is.windowed ? ", windowed" : "");
}

static void check_gather(const tw_scrambled_kernels *fft, tw_fft_gather_fn *kernel,
                         twite_sample_type type, bool windowed) {
    bool passed = true;
    for (size_t values = 16; values <= 128; values += values < 32 ? 2 : values) {
        size_t run_bits = tw_is_power_of_two(values) ? tw_log2(fft->radix) : 31;
        const char *frames[TW_FFT_MAX_LANES];
        for (size_t lane = 0; lane < fft->lanes; lane++) {
            char *frame = guarded(values * number_bytes(type), slacks[lane % TW_COUNT(slacks)]);
            fill_random(frame, values, type);
            frames[lane] = frame;
        }
        const float *window = windowed ? random_floats(values) : NULL;
        float *points = random_floats(span_of(fft, values / 2));
        kernel(frames, values, window, run_bits, points);
        for (size_t lane = 0; lane < fft->lanes; lane++) {
            for (size_t i = 0; i < values; i++) {
                float expected = (float)number_at(frames[lane], i, type) * (window ? window[i] : 1);
                passed =
                    passed && points[(i + 2 * (i / 2 >> run_bits)) * fft->lanes + lane] == expected;
            }
        }
    }
    report(passed, (any_kernel *)kernel, "gather of %s%s", type_names[type],
           windowed ? ", windowed" : "");
}

static double power_of(double complex value) {
    return creal(value * conj(value));
}

static double complex pair_at(const float *pairs, size_t index) {
    return (double)pairs[2 * index] + (double)pairs[2 * index + 1] * (double complex)I;
}

static void check_products(const tw_power_kernels *kernels) {
    enum { FRAMES = 3 };
    error_sum errors[3] = {{0}};
    for (size_t channels = 1; channels <= LONGEST_TAIL; channels++) {
        const float *p = random_floats(channels * 2 * FRAMES);
        const float *q = random_floats(channels * 2 * FRAMES);
        const float *before = random_floats(channels);
        float *sums[3] = {copy_of(before, channels), copy_of(before, channels),
                          copy_of(before, channels)};
        double *squares = guarded(channels * sizeof(double), 0);
        kernels->add_powers(p, FRAMES, channels, sums[0]);
        kernels->add_cross_products(p, q, FRAMES, channels, sums[1], sums[2]);
        for (size_t twice = 0; twice < 2; twice++)
            kernels->add_squared_powers(p, FRAMES, channels, squares);
        for (size_t i = 0; i < channels; i++) {
            double complex expected[3] = {before[i], 0,
                                          (double)before[i] * (1 + (double complex)I)};
            for (size_t at = i; at < FRAMES * channels; at += channels) {
                expected[0] += power_of(pair_at(p, at));
                expected[1] += 2 * pow(power_of(pair_at(p, at)), 2);
                expected[2] += pair_at(p, at) * conj(pair_at(q, at));
            }
            add_error(&errors[0], sums[0][i], expected[0]);
            add_error(&errors[1], squares[i], expected[1]);
            add_error(&errors[2], (double)sums[1][i] + (double)sums[2][i] * (double complex)I,
                      expected[2]);
        }
    }
    double tolerance = float_tolerance(1);
    report(error_within(errors[0], tolerance), (any_kernel *)kernels->add_powers, "add_powers");
    report(error_within(errors[1], tolerance), (any_kernel *)kernels->add_squared_powers,
           "add_squared_powers");
    report(error_within(errors[2], tolerance), (any_kernel *)kernels->add_cross_products,
           "add_cross_products");
}

/* A target of random values, with what it should hold. */
typedef struct audit {
    tw_power_target target;
    size_t count;
    double *sums, *squares;
    double complex *held, *crossed;
} audit;

static double complex held_at(const tw_scrambled_kernels *fft, const float *held, size_t index) {
    size_t lane = index & (fft->lanes - 1);
    return lane_of(fft, held + 2 * (index - lane), lane);
}

static audit start_audit(const tw_scrambled_kernels *fft, size_t count, tw_pairing pairing,
                         bool squares) {
    audit self = {{random_floats(count), squares ? random_floats(count) : NULL, 0.25F,
                   pairing == TW_ALONE ? NULL : random_floats(2 * count),
                   pairing == TW_AS_Q ? random_floats(count) : NULL,
                   pairing == TW_AS_Q ? random_floats(count) : NULL},
                  count,
                  guarded(count * sizeof(double), 0),
                  guarded(count * sizeof(double), 0),
                  guarded(count * sizeof(double complex), 0),
                  guarded(count * sizeof(double complex), 0)};
    const tw_power_target *to = &self.target;
    for (size_t i = 0; i < count; i++) {
        self.sums[i] = (double)to->sums[i];
        self.squares[i] = to->squares ? (double)to->squares[i] : 0;
        self.held[i] = to->held ? held_at(fft, to->held, i) : 0;
        self.crossed[i] = to->real_sums ? (double)to->real_sums[i] +
                                              (double)to->imaginary_sums[i] * (double complex)I
                                        : 0;
    }
    return self;
}

static void expect_bin(audit *self, size_t index, double complex bin) {
    self->sums[index] += power_of(bin);
    self->squares[index] += pow(power_of(bin) * (double)self->target.square_scale, 2);
    self->crossed[index] += self->held[index] * conj(bin);
    if (!self->target.real_sums)
        self->held[index] = bin;
}

static bool passes_audit(const tw_scrambled_kernels *fft, const audit *self) {
    const tw_power_target *to = &self->target;
    error_sum errors[4] = {{0}};
    for (size_t i = 0; i < self->count; i++) {
        add_error(&errors[0], to->sums[i], self->sums[i]);
        if (to->squares)
            add_error(&errors[1], to->squares[i], self->squares[i]);
        if (to->held)
            add_error(&errors[2], held_at(fft, to->held, i), self->held[i]);
        if (to->real_sums)
            add_error(&errors[3],
                      (double)to->real_sums[i] + (double)to->imaginary_sums[i] * (double complex)I,
                      self->crossed[i]);
    }
    const void *arrays[] = {to->sums, to->squares, to->held, to->real_sums};
    bool passed = true;
    for (size_t i = 0; i < TW_COUNT(errors); i++)
        passed = passed && (!arrays[i] || error_within(errors[i], 2 * float_tolerance(fft->radix)));
    return passed;
}

static void check_exit(const tw_scrambled_kernels *fft, tw_fft_exit_fn *kernel, tw_pairing pairing,
                       bool squares, tw_fft_exit_kind kind) {
    enum { RUNS = 3, FIRST = 5 };
    bool per_lane = kind != TW_FFT_TWIDDLED;
    size_t twiddles_per_run = (fft->radix - 1) * (per_lane ? 2 * fft->lanes : 2);
    const float *data = random_floats(span_of(fft, RUNS * fft->radix));
    const float *twiddles = random_floats(RUNS * twiddles_per_run);
    audit own = start_audit(fft, (FIRST + RUNS * fft->radix) * fft->lanes, pairing, squares);
    float *given = copy_of(data, span_of(fft, RUNS * fft->radix));
    swap_quarters(fft, given, kind == TW_FFT_FROM_LEAF ? RUNS : 0);
    kernel(given, RUNS, twiddles, &own.target, FIRST, &(tw_prefetch){0});
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t lane = 0; lane < fft->lanes; lane++) {
            double complex outputs[MOST_LEGS];
            reference_butterfly(fft, outputs, data + tw_fft_offset(fft, run * fft->radix),
                                2 * fft->lanes, fft->radix, lane, twiddles + run * twiddles_per_run,
                                per_lane);
            for (size_t k = 0; k < fft->radix; k++)
                expect_bin(&own, (FIRST + run * fft->radix + k) * fft->lanes + lane, outputs[k]);
        }
    }
    report(passes_audit(fft, &own), (any_kernel *)kernel, "exit of kind %d and pairing %d%s", kind,
           pairing, squares ? ", with squares" : "");
}

enum { DETECTED = 32 };

static double complex reference_bin(const tw_scrambled_kernels *fft, const float *points,
                                    const tw_channel_source *source, size_t lane, bool real) {
    double complex z = lane_of(fft, points + source->offset, lane);
    double complex mirror = conj(lane_of(fft, points + source->mirror, lane));
    double complex root = (double)source->root[0] + (double)source->root[1] * (double complex)I;
    return real ? (z + mirror) / 2 - (double complex)I * root * (z - mirror) / 2 : z;
}

static const tw_channel_source *random_sources(const tw_scrambled_kernels *fft) {
    tw_channel_source *sources = guarded(DETECTED * sizeof *sources, 0);
    for (size_t i = 0; i < DETECTED; i++)
        sources[i] = (tw_channel_source){(uint32_t)tw_fft_offset(fft, random_below(DETECTED)),
                                         (uint32_t)tw_fft_offset(fft, random_below(DETECTED)),
                                         {random_float(), random_float()}};
    return sources;
}

static void check_detect_all(const tw_scrambled_kernels *fft, tw_detect_all_fn *kernel, bool real) {
    enum { FRAMES = 4 };
    const float *points = random_floats(span_of(fft, DETECTED));
    const tw_channel_source *sources = random_sources(fft);
    audit audits[FRAMES];
    tw_power_target targets[FRAMES];
    for (size_t frame = 0; frame < FRAMES; frame++) {
        audits[frame] = start_audit(fft, DETECTED, (tw_pairing)(frame % TW_PAIRINGS), frame >= 2);
        targets[frame] = audits[frame].target;
        for (size_t i = 0; i < DETECTED; i++)
            expect_bin(&audits[frame], i, reference_bin(fft, points, &sources[i], frame, real));
    }
    kernel(points, sources, DETECTED, targets, FRAMES);
    bool passed = true;
    for (size_t frame = 0; frame < FRAMES; frame++)
        passed = passed && passes_audit(fft, &audits[frame]);
    report(passed, (any_kernel *)kernel, "all products of %s frames", real ? "real" : "complex");
}

static void check_detect(const tw_scrambled_kernels *fft, tw_detect_fn *kernel, bool real) {
    const float *points = random_floats(span_of(fft, DETECTED));
    const tw_channel_source *sources = random_sources(fft);
    error_sum sum = {0};
    for (size_t frames = 1; frames <= fft->lanes; frames++) {
        for (size_t targets = 1; targets <= 3; targets++) {
            float *sums = guarded(targets * DETECTED * sizeof(float), 0);
            float *of_frame[TW_FFT_MAX_LANES] = {0};
            double expected[3 * DETECTED] = {0};
            for (size_t frame = 0; frame < frames; frame++) {
                of_frame[frame] = sums + frame % targets * DETECTED;
                for (size_t i = 0; i < DETECTED; i++)
                    expected[frame % targets * DETECTED + i] +=
                        2 * power_of(reference_bin(fft, points, &sources[i], frame, real));
            }
            kernel(points, sources, DETECTED, of_frame, frames);
            kernel(points, sources, DETECTED, of_frame, frames);
            for (size_t i = 0; i < targets * DETECTED; i++)
                add_error(&sum, sums[i], expected[i]);
        }
    }
    report(error_within(sum, float_tolerance(fft->lanes)), (any_kernel *)kernel,
           "detection of %s frames", real ? "real" : "complex");
}

/* Lane i of vector j of tile t belongs to channel j of run 7 (t lanes + i), modulo the runs. */
static void check_order(const tw_scrambled_kernels *fft, const tw_power_kernels *kernels) {
    enum { TILES = 6 };
    size_t lanes = fft->lanes;
    size_t runs = TILES * lanes;
    const float *sums = random_floats(runs * lanes);
    uint32_t *places = guarded(runs * lanes * sizeof *places, 0);
    uint32_t *starts = guarded(runs * sizeof *starts, 0);
    for (size_t i = 0; i < runs; i++) {
        starts[i] = (uint32_t)(7 * i % runs * lanes);
        for (size_t j = 0; j < lanes; j++)
            places[starts[i] + j] = (uint32_t)(j * runs + i);
    }
    bool passed = true;
    for (int skips = 0; skips < 2; skips++) {
        float *values = random_floats(runs * lanes);
        kernels->order_tiles(sums, places, starts, TILES, skips, values);
        for (size_t i = 0; i < runs * lanes; i++)
            passed = passed && (values[i] == sums[places[i]] || (skips && i % lanes == 0));
    }
    report(passed, (any_kernel *)kernels->order_tiles, "order");
}

static void check_combining(const tw_power_kernels *kernels) {
    const double scale = 1 / 3.0;
    bool drained = true;
    bool totals_scaled = true;
    bool sums_scaled = true;
    for (size_t count = 0; count <= LONGEST_TAIL; count++) {
        float *sums = random_floats(count);
        float *before = copy_of(sums, count);
        double *totals = guarded(count * sizeof(double), 0);
        for (size_t i = 0; i < count; i++)
            totals[i] = (double)i;
        kernels->drain(sums, totals, count);
        for (size_t i = 0; i < count; i++)
            drained = drained && sums[i] == 0 && totals[i] == (double)i + (double)before[i];
        kernels->scale_totals(totals, scale, sums, count);
        for (size_t i = 0; i < count; i++)
            totals_scaled = totals_scaled && totals[i] == 0 &&
                            sums[i] == (float)(((double)i + (double)before[i]) * scale);
        memcpy(sums, before, count * sizeof(float));
        kernels->scale_sums(sums, scale, count);
        for (size_t i = 0; i < count; i++)
            sums_scaled = sums_scaled && sums[i] == (float)((double)before[i] * scale);
    }
    report(drained, (any_kernel *)kernels->drain, "drain");
    report(totals_scaled, (any_kernel *)kernels->scale_totals, "scale_totals");
    report(sums_scaled, (any_kernel *)kernels->scale_sums, "scale_sums");
}

void check_spectrometer_kernels(tw_isa isa) {
    const tw_scrambled_kernels *fft = tw_scrambled_kernels_for(isa);
    const tw_power_kernels *kernels = tw_power_kernels_for(isa);
    for (int i = 0; i < 2 * TW_NUMBER_TYPES; i++) {
        twite_sample_type type = (twite_sample_type)(i / 2);
        const tw_entry_kernels *entries = &kernels->entries[type][i % 2];
        for (size_t j = 0; j < (size_t)2 * TW_FFT_ENTRY_KINDS; j++) {
            bool real = j % 2;
            size_t legs =
                (size_t[]){(size_t)TW_FFT_FEW_GROUPS << real, fft->radix << real, 3, 5, 7}[j / 2];
            check_entry(fft, entries->entry[real][tw_fft_entry_kind(legs, real)],
                        (entry_case){type, i % 2, real, legs});
        }
        check_gather(fft, entries->gather, type, i % 2);
    }
    check_products(kernels);
    for (tw_fft_exit_kind kind = 0; kind < TW_FFT_EXIT_KINDS; kind++) {
        for (int j = 0; j < 2 * TW_PAIRINGS; j++)
            check_exit(fft, kernels->exits[j / 2][j % 2][kind], (tw_pairing)(j / 2), j % 2, kind);
        check_exit(fft, kernels->far_exits[kind], TW_ALONE, false, kind);
    }
    for (int i = 0; i < 2; i++) {
        check_detect(fft, kernels->detect[i], i);
        check_detect_all(fft, kernels->detect_all[i], i);
    }
    check_order(fft, kernels);
    check_combining(kernels);
    report_coverage("spectrometer", kernels, kernels + 1);
}
