#include "unpack/expand.h"
#include "core/integer.h"
#include "kernels/check.h"

static int reference_level(const tw_bit_coding *coding, size_t bits, const uint8_t *packed,
                           size_t index) {
    size_t place = index * bits % 8;
    size_t shift = coding->high_first ? 8 - bits - place : place;
    int code = packed[index * bits / 8] >> shift & ((1 << bits) - 1);
    code ^= coding->is_signed ? 1 << (bits - 1) : 0;
    const int levels[] = {-coding->large, -coding->small, coding->small, coding->large};
    return bits == 1 ? 2 * code - 1 : bits == 2 ? levels[code] : code - 8;
}

static bool expands_rightly(tw_expand_fn *kernel, const tw_bit_coding *coding, size_t bits,
                            size_t first, size_t count) {
    static const size_t slacks[] = {0, AT_START, 1, 0, 35};
    twite_sample_type type = bits == 2 ? TWITE_SAMPLE_I16 : TWITE_SAMPLE_I8;
    size_t bytes = tw_divide_up((first + count) * bits, 8);
    uint8_t *packed = guarded(bytes, slacks[random_below(TW_COUNT(slacks))]);
    for (size_t i = 0; i < bytes; i++)
        packed[i] = (uint8_t)random_below(256);
    char *numbers = guarded(count * number_bytes(type), slacks[random_below(TW_COUNT(slacks))]);
    kernel(coding, (const char *)packed, first, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (number_at(numbers, i, type) != reference_level(coding, bits, packed, first + i))
            return false;
    }
    return true;
}

static void check_expansion(tw_expand_fn *kernel, size_t bits, tw_bit_coding coding) {
    bool passed = true;
    for (size_t count = 0; count <= 200; count++) {
        for (size_t first = 0; first <= 8; first++)
            passed = passed && expands_rightly(kernel, &coding, bits, first, count);
    }
    report(passed, (any_kernel *)kernel, "expansion of %zu %s bits, %s first", bits,
           coding.is_signed ? "signed" : "offset", coding.high_first ? "high" : "low");
}

static bool widens_rightly(tw_expand_fn *kernel, unsigned bits, size_t first, size_t count) {
    size_t bytes = tw_divide_up((first + count) * bits, 8);
    uint8_t *packed = guarded(bytes, count % 2 ? 0 : AT_START);
    for (size_t i = 0; i < bytes; i++)
        packed[i] = (uint8_t)random_below(256);
    char *numbers = guarded(count * sizeof(int16_t), first % 2);
    kernel(&(tw_bit_coding){.bits = bits}, (const char *)packed, first, count, numbers);
    for (size_t i = 0; i < count; i++) {
        int value = 0;
        for (size_t bit = (first + i) * bits, done = 0; done < bits; bit++, done++) {
            int is_set = packed[bit / 8] >> (7 - bit % 8) & 1;
            value = done == 0 ? -is_set : 2 * value + is_set;
        }
        if (number_at(numbers, i, TWITE_SAMPLE_I16) != value)
            return false;
    }
    return true;
}

static void check_widening(tw_expand_fn *kernel) {
    for (unsigned bits = 2; bits <= 12; bits += bits == 10 ? 2 : 1) {
        bool passed = true;
        for (size_t count = 0; count <= 150; count++)
            passed = passed && widens_rightly(kernel, bits, random_below(20), count);
        report(passed, (any_kernel *)kernel, "widening of %u bits", bits);
    }
}

void check_expand_kernels(tw_isa isa) {
    const tw_expand_kernels *kernels = tw_expand_kernels_for(isa);
    for (size_t i = 0; i < TW_COUNT(kernels->expand); i++) {
        tw_expand_fn *kernel = kernels->expand[i];
        check_expansion(kernel, (size_t)1 << i, (tw_bit_coding){1, 3, false, .high_first = false});
        check_expansion(kernel, (size_t)1 << i,
                        (tw_bit_coding){9001, INT16_MAX, true, .high_first = false});
        if (i == 0)
            continue;
        check_expansion(kernel, (size_t)1 << i,
                        (tw_bit_coding){-8000, -26687, false, .high_first = true});
        check_expansion(kernel, (size_t)1 << i, (tw_bit_coding){1, 3, true, .high_first = true});
    }
    check_widening(kernels->widen);
    report_coverage("expansion", kernels, kernels + 1);
}
