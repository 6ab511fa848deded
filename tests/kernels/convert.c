#include "unpack/convert.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "kernels/check.h"

typedef struct coding {
    size_t bytes;
    char kind;
    bool big;
} coding;

static const coding codings[TW_CODING_COUNT] = {
    [TW_CODING_U8] = {1, 'u', false},     [TW_CODING_I16_BE] = {2, 'i', true},
    [TW_CODING_U16_LE] = {2, 'u', false}, [TW_CODING_U16_BE] = {2, 'u', true},
    [TW_CODING_I24_LE] = {3, 'i', false}, [TW_CODING_I32_LE] = {4, 'i', false},
    [TW_CODING_I32_BE] = {4, 'i', true},  [TW_CODING_U32_LE] = {4, 'u', false},
    [TW_CODING_U32_BE] = {4, 'u', true},  [TW_CODING_F32_BE] = {4, 'f', true},
    [TW_CODING_F64_LE] = {8, 'f', false}, [TW_CODING_F64_BE] = {8, 'f', true},
    [TW_CODING_F16_LE] = {2, 'f', false}, [TW_CODING_F16_BE] = {2, 'f', true}};

static const size_t counts[] = {2, 6, 30, 64, 130, 1022};

static double value_of_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023) / 1024;
    double size = exponent == 31  ? (double)(fraction > 0 ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -14)
                                  : ldexp(1 + fraction, exponent - 15);
    return bits >> 15 ? -size : size;
}

static double value_of(coding is, const unsigned char *bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < is.bytes; i++)
        bits = bits << 8 | bytes[is.big ? i : is.bytes - 1 - i];
    double half = ldexp(1, 8 * (int)is.bytes - 1);
    if (is.kind == 'u')
        return (double)bits - half;
    if (is.kind == 'i')
        return (double)bits < half ? (double)bits : (double)bits - 2 * half;
    if (is.bytes == 2)
        return value_of_half(bits);
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return is.bytes == 8 ? wide : (double)narrow;
}

/* The edges make extreme integers, and doubles within the range of floats. */
static const char *random_bytes(size_t count, size_t slack) {
    static const unsigned char edges[] = {0, 0x3F, 0x40, 0x7F, 0x80, 0xC0, 0xFF};
    unsigned char *bytes = guarded(count, slack);
    for (size_t i = 0; i < count; i++)
        bytes[i] = random_below(2) ? edges[random_below(TW_COUNT(edges))]
                                   : (unsigned char)random_below(256);
    return (const char *)bytes;
}

static bool converts_rightly(tw_convert_fn *kernel, coding is, size_t count, size_t slack) {
    twite_sample_type type = is.bytes == 1                     ? TWITE_SAMPLE_I8
                             : is.bytes == 2 && is.kind != 'f' ? TWITE_SAMPLE_I16
                                                               : TWITE_SAMPLE_F32;
    const char *from = random_bytes(count * is.bytes, slack);
    char *to = guarded(count * number_bytes(type), slack);
    kernel(from, count, to);
    for (size_t i = 0; i < count; i++) {
        double expected = (double)(float)value_of(is, (const unsigned char *)from + i * is.bytes);
        double actual = number_at(to, i, type);
        if (actual != expected && !(isnan(actual) && isnan(expected)))
            return false;
    }
    return true;
}

static bool exchanges_rightly(tw_convert_fn *kernel, size_t size, size_t count, size_t slack) {
    const char *from = random_bytes(count * size, slack);
    char *to = guarded(count * size, slack);
    kernel(from, count, to);
    for (size_t i = 0; i < count; i++) {
        if (memcmp(to + i * size, from + (i ^ 1) * size, size) != 0)
            return false;
    }
    return true;
}

/* Inputs end at a guard page, start at one, and are misaligned. */
static const size_t slacks[] = {0, AT_START, 1, 6, 35};
enum { LONGEST_TAIL = 131 };

static void check_to_floats(const tw_convert_kernels *kernels, twite_sample_type type) {
    bool passed = true;
    for (size_t count = 1; count <= LONGEST_TAIL; count++) {
        char *numbers = guarded(count * number_bytes(type), slacks[count % TW_COUNT(slacks)]);
        fill_random(numbers, count, type);
        float *floats = random_floats(count);
        kernels->to_floats[type](numbers, count, floats);
        for (size_t i = 0; i < count; i++)
            passed = passed && floats[i] == (float)number_at(numbers, i, type);
    }
    report(passed, (any_kernel *)kernels->to_floats[type], "floats of type %d", (int)type);
}

static void check_all_below(const tw_convert_kernels *kernels) {
    static const float below[] = {0x1.FFFFFEp39F, -0x1.FFFFFEp39F, FLT_TRUE_MIN, -0.0F, 1};
    static const float others[] = {NAN, -NAN, INFINITY, -INFINITY, 0x1p40F, -FLT_MAX};
    bool passed = true;
    for (size_t count = 1; count <= LONGEST_TAIL; count++) {
        char *floats = guarded(count * sizeof(float), slacks[count % TW_COUNT(slacks)]);
        for (size_t i = 0; i < count; i++)
            memcpy(floats + i * sizeof(float), &below[i % TW_COUNT(below)], sizeof(float));
        passed = passed && kernels->all_below(floats, count, 0x1p40F);
        for (size_t i = 0; i < count; i++) {
            memcpy(floats + i * sizeof(float), &others[i % TW_COUNT(others)], sizeof(float));
            passed = passed && !kernels->all_below(floats, count, 0x1p40F);
            memcpy(floats + i * sizeof(float), &below[0], sizeof(float));
        }
    }
    report(passed, (any_kernel *)kernels->all_below, "all_below");
}

void check_convert_kernels(tw_isa isa) {
    const tw_convert_kernels *kernels = tw_convert_kernels_for(isa);
    for (size_t i = TW_CODING_NATIVE + 1; i < TW_CODING_COUNT; i++) {
        coding is = codings[i];
        bool passed = true;
        for (size_t j = 0; j < TW_COUNT(counts); j++)
            passed = passed && converts_rightly(kernels->convert[i], is, counts[j] - 1, 0) &&
                     converts_rightly(kernels->convert[i], is, counts[j], j % 2 ? 1 : AT_START);
        report(passed, (any_kernel *)kernels->convert[i], "convert %c%zu_%s", is.kind, 8 * is.bytes,
               is.big ? "be" : "le");
    }
    for (size_t i = 0; i < TW_COUNT(kernels->exchange); i++) {
        size_t size = (size_t)1 << i;
        bool passed = true;
        for (size_t j = 0; j < TW_COUNT(counts); j++)
            passed = passed && exchanges_rightly(kernels->exchange[i], size, counts[j], j % 2);
        report(passed, (any_kernel *)kernels->exchange[i], "exchange numbers of %zu bytes", size);
    }
    for (int type = 0; type < TW_NUMBER_TYPES; type++)
        check_to_floats(kernels, (twite_sample_type)type);
    check_all_below(kernels);
    report_coverage("convert", &kernels->convert[TW_CODING_NATIVE + 1], kernels + 1);
}
