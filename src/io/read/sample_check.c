#include "io/read/sample_check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { FEWEST_NUMBERS = 1024, CENTRAL_BINS = 6, CODES = 256 };

/* Each number's bytes keep their places in a multiple of this. */
enum { SILENT_BYTES = 24 * 16, MOST_SILENT_BYTES = 4 << 20 };

twite_status tw_view_telling_bytes(const tw_input_file *input, uint64_t offset, uint64_t end,
                                   char *room, tw_numbers *numbers) {
    uint64_t last = offset + MOST_SILENT_BYTES;
    for (size_t silent = 1; silent > 0 && offset < last; offset += silent) {
        numbers->count = tw_at_most(TW_CHECKED_BYTES, end - offset);
        TW_TRY(tw_input_view(input, offset, numbers->count, room, &numbers->bytes));
        for (silent = 0;
             silent + 2 * (size_t)SILENT_BYTES <= numbers->count &&
             memcmp(numbers->bytes + silent, numbers->bytes + silent + 24, SILENT_BYTES) == 0;)
            silent += SILENT_BYTES;
        silent += silent > 0 ? SILENT_BYTES : 0; /* The block in which it ends. */
    }
    return TWITE_OK;
}

/* As the other sign would have it. */
static double flipped_at(tw_numbers numbers, size_t index) {
    const uint8_t *bytes = (const uint8_t *)numbers.bytes + index * numbers.bits / 8;
    size_t size = numbers.bits / 8;
    uint64_t code = size > 0 ? 0 : (uint64_t)*bytes >> index % 2 * 4 & 0xF;
    for (size_t i = 0; i < size; i++)
        code = code << 8 | bytes[numbers.is_big_endian ? i : size - 1 - i];
    uint64_t half = (uint64_t)1 << (numbers.bits - 1);
    return (double)(numbers.is_offset ? code ^ half : code) - (double)half;
}

/* In the narrowest bins that all have enough numbers to compare; false if those are too wide. */
static bool count_central_bins(tw_numbers numbers, size_t count, double quarter,
                               double bins[CENTRAL_BINS]) {
    for (int doublings = 0; ldexp(CENTRAL_BINS / 2.0, doublings) <= quarter; doublings++) {
        memset(bins, 0, CENTRAL_BINS * sizeof *bins);
        for (size_t i = 0; i < count; i++) {
            double bin = floor(ldexp(flipped_at(numbers, i), -doublings)) + CENTRAL_BINS / 2.0;
            if (bin >= 0 && bin < CENTRAL_BINS)
                bins[(size_t)bin]++;
        }
        double fewest = bins[0];
        for (size_t i = 1; i < CENTRAL_BINS; i++)
            fewest = fmin(fewest, bins[i]);
        if (fewest >= fmin(200, 0.01 * (double)count))
            return true;
    }
    return false;
}

/* Whether the stated range's highest and lowest codes that occur are far more common than the next.
 * Wide bins would hide that. */
static bool are_clipped(tw_numbers numbers, size_t count) {
    /* For each end, the two outermost codes as distances from it, and how often they occur. */
    double distances[2][2] = {{INFINITY, INFINITY}, {INFINITY, INFINITY}};
    double counts[2][2] = {{0}};
    for (size_t i = 0; i < count; i++) {
        double value = flipped_at(numbers, i) + 0.5;
        double *nearest = distances[value > 0];
        double *seen = counts[value > 0];
        for (int rank = 0; rank < 2; rank++) {
            if (fabs(value) < nearest[rank]) {
                nearest[1] = nearest[rank];
                seen[1] = seen[rank];
                nearest[rank] = fabs(value);
                seen[rank] = 0;
            }
            if (fabs(value) == nearest[rank]) {
                seen[rank]++;
                break;
            }
        }
    }
    double next = counts[0][1] + counts[1][1];
    return counts[0][0] + counts[1][0] > 4 * next + 5 * sqrt(next);
}

/* A true signal that keeps to the ends of the range, as a softly clipped one does, still passes
 * through the middle, or is smooth as it stands, or is within a few codes of the ends. Neighbours
 * may be I and Q, so it takes every second number. */
static bool could_be_true(tw_numbers numbers, size_t count) {
    double half = ldexp(1, (int)numbers.bits - 1);
    double in_middle = 0;
    double off_ends = 0;
    double moves[2] = {0}; /* As stated, and with the other sign. */
    for (size_t i = 2; i < count; i++) {
        double own = flipped_at(numbers, i) + 0.5;
        double before = flipped_at(numbers, i - 2) + 0.5;
        in_middle += fabs(own) > 0.75 * half;
        off_ends += fabs(own) > 4;
        moves[0] += fabs(own - copysign(half, own) - before + copysign(half, before));
        moves[1] += fabs(own - before);
    }
    return in_middle > 0.025 * (double)count ||
           (numbers.bits > 4 && off_ends < 0.03 * (double)count) || moves[1] > 0.6 * moves[0];
}

/* With the wrong sign, the two halves of a bell lie at the ends of the range, and little lies
 * between. Clipped samples are hollow too, but they pile up in the very last codes. So the bell
 * must be smooth across its top. */
bool tw_have_other_sign(tw_numbers numbers) {
    size_t count =
        numbers.bits >= 4 ? tw_min(numbers.count, TW_CHECKED_BYTES) * 8 / numbers.bits : 0;
    double quarter = ldexp(1, (int)numbers.bits - 2);
    double outer = 0;
    for (size_t i = 0; i < count; i++)
        outer += fabs(flipped_at(numbers, i) + 0.5) > quarter;
    double bins[CENTRAL_BINS];
    if (count < FEWEST_NUMBERS || outer > 0.3 * (double)count ||
        !count_central_bins(numbers, count, quarter, bins))
        return false;
    double top = fmax(bins[CENTRAL_BINS / 2 - 1], bins[CENTRAL_BINS / 2]);
    if (fmin(bins[0], bins[CENTRAL_BINS - 1]) < 0.08 * top)
        return false;
    /* A radio's noise floor with bursts above it is peaked, by up to 1.4 in this measure. */
    for (size_t i = 1; i + 1 < CENTRAL_BINS; i++) {
        double chance = 2 * sqrt(1 / bins[i - 1] + 4 / bins[i] + 1 / bins[i + 1]);
        if (log(bins[i - 1] * bins[i + 1] / (bins[i] * bins[i])) > log(1.5) + chance)
            return false;
    }
    return !are_clipped(numbers, count) && !could_be_true(numbers, count);
}

static void refuse(tw_radio_file *file, const char *likeness, const char *mend) {
    tw_radio_unsupported(file, TWITE_ERROR_DATA,
                         "its samples look like %s, not %s; %s, or `trust_dtype` if that is right",
                         likeness, file->recording.dtype->name, mend);
}

/* Faint noise with the wrong sign cannot be told from a signal that is always clipped. */
static void note_extremes(const tw_radio_file *file, tw_numbers numbers, const char *mend) {
    size_t count =
        numbers.bits >= 8 ? tw_min(numbers.count, TW_CHECKED_BYTES) * 8 / numbers.bits : 0;
    size_t at_ends[2] = {0};
    for (size_t i = 0; i < count; i++) {
        double value = flipped_at(numbers, i) + 0.5;
        at_ends[value > 0] += fabs(value) < ldexp(1, (int)numbers.bits - 4);
    }
    if (count >= FEWEST_NUMBERS && 20 * (at_ends[0] + at_ends[1]) > 19 * count &&
        1000 * tw_min(at_ends[0], at_ends[1]) > count)
        tw_radio_note(file,
                      "nearly all its first samples are at the ends of the range of %s; unless "
                      "they are clipped, %s",
                      file->recording.dtype->name, mend);
}

void tw_check_sign(tw_radio_file *file, tw_numbers numbers, const char *mend) {
    if (file->reading->trusts_dtype)
        return;
    if (tw_have_other_sign(numbers))
        refuse(file, numbers.is_offset ? "two's complement" : "offset binary", mend);
    else
        note_extremes(file, numbers, mend);
}

/* The share of each code in every `period`th byte. */
typedef struct histogram {
    double shares[CODES];
} histogram;

static histogram histogram_of(tw_numbers numbers, size_t place, size_t period) {
    histogram found = {{0}};
    size_t count = numbers.count / period;
    for (size_t i = 0; i < count; i++)
        found.shares[(uint8_t)numbers.bytes[i * period + place]] += 1 / (double)count;
    return found;
}

static double share_of(const histogram *codes, size_t first, size_t end) {
    double share = 0;
    for (size_t code = first; code < end; code++)
        share += codes->shares[code];
    return share;
}

/* As the low bytes of wider numbers are. */
static bool is_flat(histogram codes) {
    bool flat = true;
    for (size_t first = 0; first < CODES; first += CODES / 8)
        flat = flat && fabs(share_of(&codes, first, first + CODES / 8) - 0.125) < 0.04;
    for (size_t code = 0; code < CODES; code++)
        flat = flat && codes.shares[code] < 0.03;
    return flat;
}

/* Whether the codes lie in the ranges that start at `plus` and at `minus`, and evenly so. */
static bool has_both_signs(histogram codes, size_t plus, size_t minus, size_t span) {
    double positive = share_of(&codes, plus, plus + span);
    double negative = share_of(&codes, minus, minus + span);
    return positive + negative > 0.99 && fabs(positive - negative) < 0.3;
}

/* In faint noise, the high byte only repeats the sign of the low one. */
static bool repeats_the_sign(tw_numbers numbers, size_t high) {
    const int8_t *bytes = (const int8_t *)numbers.bytes;
    size_t count = numbers.count / 2;
    size_t repeats = 0;
    size_t beyond[2] = {0};
    for (size_t i = 0; i < count; i++) {
        int low = (int)bytes[2 * i + 1 - high];
        repeats += bytes[2 * i + high] == -(low < 0);
        beyond[low < 0] += low < -2 || low > 2;
    }
    return 10 * repeats > 7 * count && 10 * tw_min(beyond[0], beyond[1]) > count;
}

/* The high byte of 16-bit noise is a bell at 0, and the low byte is flat. Both would be if the
 * bytes were of two inputs, and one of them saturated, so that is not judged. */
static bool are_16_bits(tw_numbers numbers, size_t high) {
    histogram tops = histogram_of(numbers, high, 2);
    return has_both_signs(tops, 0, CODES - 64, 64) && tops.shares[CODES - 1] > 0.02 &&
           (is_flat(histogram_of(numbers, 1 - high, 2)) || repeats_the_sign(numbers, high));
}

/* The last byte of a float is a sign and a few exponents, with a tail towards the small ones. Two
 * before it are flat. */
static bool are_floats(tw_numbers numbers) {
    enum { LOWEST = 0x30, SPAN = 0x18, MINUS = 0x80 };
    histogram tops = histogram_of(numbers, 3, 4);
    size_t usual = LOWEST;
    for (size_t code = LOWEST; code < LOWEST + SPAN; code++)
        usual = tops.shares[code] > tops.shares[usual] ? code : usual;
    return has_both_signs(tops, LOWEST, LOWEST + MINUS, SPAN) &&
           tops.shares[usual - 2] > 0.005 + 10 * tops.shares[usual + 2] &&
           is_flat(histogram_of(numbers, 1, 4));
}

void tw_check_dtype(tw_radio_file *file, const char *bytes, size_t count) {
    const tw_dtype *dtype = file->recording.dtype;
    const char *name = dtype->name;
    tw_numbers numbers = {bytes, tw_min(count, TW_CHECKED_BYTES), dtype->bits, name[1] == 'u',
                          strstr(name, "_be") != NULL};
    /* Integers that are read as floats are NaN or huge, which loses every frame. */
    if (file->reading->trusts_dtype || name[1] == 'f' || dtype->bits == 24)
        return;
    bool are_many = numbers.count >= (size_t)4 * FEWEST_NUMBERS;
    bool is_one_input =
        dtype->complex_samples || file->recording.streams * file->recording.coarse_channels == 1;
    const char *order = dtype->bits == 8 ? "" : numbers.is_big_endian ? "_be" : "_le";
    char other[16];
    snprintf(other, sizeof other, "%c%c%zu%s", *name, numbers.is_offset ? 'i' : 'u', dtype->bits,
             order);
    bool is_wrong = true;
    if (are_many && are_floats(numbers) && (dtype->bits == 32 || is_one_input))
        snprintf(other, sizeof other, "%cf32_le", *name);
    else if (are_many && dtype->bits == 8 && is_one_input && are_16_bits(numbers, 1))
        snprintf(other, sizeof other, "%ci16_le", *name);
    else if (are_many && dtype->bits == 16 && are_16_bits(numbers, numbers.is_big_endian))
        snprintf(other, sizeof other, "%ci16_%s", *name, numbers.is_big_endian ? "le" : "be");
    else if (dtype->bits > 8 && tw_have_other_sign((tw_numbers){bytes, numbers.count, .bits = 8}) &&
             tw_have_other_sign(numbers))
        snprintf(other, sizeof other, "%cu8", *name);
    else
        is_wrong = tw_have_other_sign(numbers);
    char mend[32];
    snprintf(mend, sizeof mend, "give `dtype=%s`", other);
    if (is_wrong)
        refuse(file, other, mend);
    else
        note_extremes(file, numbers, mend);
}
