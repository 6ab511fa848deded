#include "io/write/axes.h"

#include <stdio.h>

const char *const tw_window_names[] = {"rect", "hann", "hamming", "blackman-harris", NULL};
const char *const tw_products_names[] = {"i", "ppqq", "coherence", "stokes", NULL};

void tw_name_stream(const uint16_t *ids, size_t count, size_t index, char name[8]) {
    snprintf(name, 8, count > 2 ? "S%u" : index == 0 ? "PP" : "QQ", ids[index]);
}

void tw_name_products(twite_axes *axes, twite_products products) {
    static const struct {
        size_t count, powers;
        const char *names[4];
    } kinds[] = {[TWITE_PRODUCTS_I] = {1, 1, {"I"}},
                 [TWITE_PRODUCTS_COHERENCE] = {4, 2, {"PP", "QQ", "RE_PQ", "IM_PQ"}},
                 [TWITE_PRODUCTS_STOKES] = {4, 1, {"I", "Q", "U", "V"}}};
    if (products == TWITE_PRODUCTS_PPQQ)
        return;
    axes->summed_streams = products == TWITE_PRODUCTS_COHERENCE ? 0 : axes->streams;
    axes->products = kinds[products].count;
    axes->signed_products = kinds[products].count - kinds[products].powers;
    axes->product_names = kinds[products].names;
}
