#include "fft/radices.h"

#include <stdint.h>

#include "core/integer.h"

enum { WIDEST_STAGE = 10, PASS_COST = 3 };

bool tw_is_smooth(size_t length, size_t largest) {
    length >>= __builtin_ctzll(length);
    for (size_t factor = 3; factor <= largest && length > 1; factor += 2) {
        while (length % factor == 0)
            length /= factor;
    }
    return length == 1;
}

/* Operations for each point, with twiddles, and with the spills of the widest. */
static size_t radix_cost(size_t radix) {
    static const uint8_t costs[TW_DFT_MAX_RADIX + 1] = {
        [1] = 3,  [2] = 4,  [3] = 7,  [4] = 7,   [5] = 10, [6] = 10,
        [7] = 13, [8] = 10, [9] = 16, [10] = 14, [16] = 15};

    return PASS_COST + (radix <= TW_DFT_MAX_RADIX && costs[radix] ? costs[radix] : 2 * radix + 8);
}

static void append(tw_radices *list, size_t radix) {
    list->radix[list->count++] = radix;
    list->cost += radix_cost(radix);
}

/* Adds stages for `rest`, whose prime factors are 7 or less. False if a lone 2 is left. */
static bool append_stages(tw_radices *list, size_t rest) {
    static const size_t preferred[] = {7, 9, 5, 3};
    size_t twos = (size_t)__builtin_ctzll(rest);
    size_t paired = twos % 3 != 1 ? 0 : rest % 3 == 0 ? 3 : rest % 5 == 0 ? 5 : 0;
    if (paired) {
        append(list, 2 * paired);
        rest /= paired;
        twos--;
    }
    if (twos == 1)
        return false;
    for (size_t i = 0; i < TW_COUNT(preferred); i++) {
        for (; rest % preferred[i] == 0; rest /= preferred[i])
            append(list, preferred[i]);
    }

    for (; twos % 3 != 0; twos -= 2)
        append(list, 4);
    for (; twos > 0; twos -= 3)
        append(list, 8);
    return true;
}

tw_radices tw_choose_radices(const tw_dft_kernels *kernels, size_t length, bool exits) {
    /* Further apart than here, the 16 legs of a stage would evict each other from L1. */
    if (length == 256 && !exits && kernels->stage[16])
        return (tw_radices){2, {16, 16}, 2 * radix_cost(16)};
    tw_radices primes = {0};
    for (size_t factor = WIDEST_STAGE + 1; factor <= TW_DFT_MAX_PRIME; factor += 2) {
        for (; length % factor == 0 && factor % 3 && factor % 5 && factor % 7; length /= factor)
            append(&primes, factor);
    }
    /* The entry has no twiddles, so it pays to try each radix there. */
    static const size_t entries[] = {8, 16, 10, 9, 7, 6, 5, 4, 3, 2, 1};
    tw_radices best = {.cost = SIZE_MAX};
    for (size_t i = 0; i < TW_COUNT(entries); i++) {
        /* These powers of two take the radices of kernels/residues.h, so that a line has the same
         * bits in a large batch as alone. */
        bool as_residues = kernels->residues && !exits && length > 16 && tw_is_power_of_two(length);
        if (length % entries[i] != 0 || (as_residues && entries[i] != 8))
            continue;
        tw_radices list = {0};
        append(&list, entries[i]);
        for (size_t j = 0; j < primes.count; j++)
            append(&list, primes.radix[j]);
        if (!append_stages(&list, length / entries[i]))
            continue;
        if (exits && length == entries[i])
            append(&list, 1);
        if (list.cost < best.cost)
            best = list;
    }
    return best;
}

/* Block b of a stage's input is the transform of the rows that are b modulo its radix. */
void tw_reverse_digits(uint32_t *places, const tw_radices *radices, size_t length) {
    size_t done = 1;
    for (size_t i = radices->count - 1; i > 0; i--) {
        length /= radices->radix[i];
        for (size_t j = done; j < done * radices->radix[i]; j++)
            places[j] = places[j - done] + (uint32_t)length;
        done *= radices->radix[i];
    }
}
