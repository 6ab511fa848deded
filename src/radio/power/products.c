#include "radio/power/products.h"

#include <math.h>
#include <string.h>

#include "core/reverse.h"

/* More values than this replace their means: fresh memory would cost more than a further copy. */
enum { MOST_VALUES_APART = 1 << 19 };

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

static void turn_signs(float *restrict values, const int8_t *restrict signs, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] *= (float)signs[i];
}

static void blank_dc(const tw_backend *backend, float *means) {
    const tw_frame_shape *shape = &backend->layout->geometry.shape;
    size_t dc = shape->real ? 0 : shape->channels / 2;
    /* One channel at least stays. */
    size_t reach = tw_min(backend->layout->dc_reach, (shape->channels - 2) / (shape->real ? 1 : 2));
    size_t first = dc - tw_min(dc, reach);
    size_t end = dc + reach + 1;
    float below = means[backend->places[first > 0 ? first - 1 : end]];
    float above = means[backend->places[end < shape->channels ? end : first - 1]];
    for (size_t channel = first; channel < end; channel++)
        means[backend->places[channel]] = below / 2 + above / 2;
}

static bool is_in_place(const tw_layout *layout) {
    size_t planes = layout->products * layout->options.coarse_channels;
    return planes > 1 && planes * layout->options.channels > MOST_VALUES_APART;
}

size_t tw_products_room(const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    return is_in_place(layout)
               ? backend->sums_size
               : layout->products * layout->options.coarse_channels * layout->options.channels;
}

/* The tiles leave the channels of a real frame's later links. */
static void gather(const tw_backend *backend, const float *restrict sums, float *restrict values) {
    const tw_power_plan *plan = &backend->power;
    const uint32_t *places = backend->places;
    size_t channels = backend->layout->options.channels;
    size_t step = plan->tile_starts ? plan->fft_kernels->lanes : 1;
    if (plan->tile_starts)
        backend->kernels->order_tiles(sums, places, plan->tile_starts, channels / step / step,
                                      plan->shape.real, values);
    for (size_t channel = 0; (step == 1 || plan->shape.real) && channel < channels; channel += step)
        values[channel] = sums[places[channel]];
}

/* Returns where the values are. They take no more room than their planes, so in place none reaches
 * a plane that is still to come. */
static float *put_in_order(const tw_backend *backend, float *means, float *room) {
    const tw_layout *layout = backend->layout;
    size_t channels = layout->options.channels;
    bool in_place = is_in_place(layout);
    float *values = in_place ? means : room;
    for (size_t plane = 0; plane < layout->products * layout->options.coarse_channels; plane++) {
        float *source = means + plane * backend->sums_size;
        if (in_place)
            source = memcpy(room, source, backend->sums_size * sizeof(float));
        if (layout->options.blank_dc && channels > 1)
            blank_dc(backend, source);
        gather(backend, source, values + plane * channels);
    }
    return values;
}

const float *tw_make_products(const tw_backend *backend, float *means, float *room) {
    const tw_layout *layout = backend->layout;
    const twite_spectrometer_options *options = &layout->options;
    size_t stream_size = options->coarse_channels * backend->sums_size;
    for (size_t i = 0; backend->power.signs && i < options->coarse_channels; i++)
        turn_signs(means + 3 * stream_size + i * backend->sums_size, backend->power.signs,
                   backend->sums_size);
    if (layout->crossed)
        cross_streams(options, means, stream_size);
    for (size_t stream = layout->products; stream < options->streams && !layout->merged; stream++) {
        for (size_t i = 0; i < stream_size; i++)
            means[i] += means[stream * stream_size + i];
    }
    float *values = put_in_order(backend, means, room);
    size_t width = options->coarse_channels * options->channels;
    for (size_t product = 0; product < layout->products && options->lower_sideband; product++)
        tw_reverse(values + product * width, width);
    return values;
}
