#include "spectrometer/products.h"

#include <math.h>

/* `size` is that of one stream's planes. */
static void cross_streams(const twite_spectrometer_options *options, float *means, size_t size) {
    bool stokes = options->products == TWITE_PRODUCTS_STOKES;
    float real_scale = stokes ? 2 : 1;
    /* Mixing to a lower sideband conjugates both streams. */
    float imaginary_scale = options->lower_sideband ? -real_scale : real_scale;
    for (size_t i = 0; i < size; i++) {
        float pp = means[i];
        float qq = means[size + i];
        bool flagged = isnan(pp + qq);
        means[i] = stokes ? pp + qq : pp;
        means[size + i] = stokes ? pp - qq : qq;
        means[2 * size + i] *= flagged ? NAN : real_scale;
        means[3 * size + i] *= flagged ? NAN : imaginary_scale;
    }
}

static void blank_dc(const tw_backend *backend, float *means) {
    const tw_frame_shape *shape = &backend->layout->shape;
    size_t dc = shape->real ? 0 : shape->channels / 2;
    float below = means[backend->places[dc > 0 ? dc - 1 : dc + 1]];
    float above = means[backend->places[dc + 1 < shape->channels ? dc + 1 : dc - 1]];
    means[backend->places[dc]] = below / 2 + above / 2;
}

void tw_make_products(const tw_backend *backend, float *means, float *values) {
    const tw_layout *layout = backend->layout;
    const twite_spectrometer_options *options = &layout->options;
    size_t channels = options->channels;
    size_t stream_size = options->coarse_channels * backend->sums_size;
    if (layout->crossed)
        cross_streams(options, means, stream_size);
    for (size_t stream = layout->products; stream < options->streams; stream++) {
        for (size_t i = 0; i < stream_size; i++)
            means[i] += means[stream * stream_size + i];
    }
    size_t width = options->coarse_channels * channels;
    const uint32_t *places = backend->places;
    ptrdiff_t step = options->lower_sideband ? -1 : 1;
    for (size_t product = 0; product < layout->products; product++, values += width) {
        ptrdiff_t at = options->lower_sideband ? (ptrdiff_t)width - 1 : 0;
        for (size_t coarse = 0; coarse < options->coarse_channels; coarse++) {
            if (options->blank_dc && channels > 1)
                blank_dc(backend, means);
            for (size_t channel = 0; channel < channels; channel++, at += step)
                values[at] = means[places[channel]];
            means += backend->sums_size;
        }
    }
}
