/* Reads spectra from a numpy array of (time, product, channel), with the axes in NAME.npy.json. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/public/spectra.h"
#include "io/text/json.h"
#include "io/write/axes.h"

enum { MOST_JSON_BYTES = 1 << 20, CONVERTED_NUMBERS = 256 };

static void decode(twite_spectra *self, uint64_t index, size_t place, size_t values_count,
                   const char *row, void *values) {
    (void)index;
    (void)place;
    tw_npy_type stored = *(tw_npy_type *)self->state;
    if (stored.kind == 'b' ||
        (stored.kind == 'f' && stored.number_bytes == sizeof(float) && !stored.swapped)) {
        memcpy(values, row, values_count * self->value_bits / 8);
        return;
    }
    size_t all = values_count * stored.parts;
    stored.parts = 1;
    double wide[CONVERTED_NUMBERS];
    for (size_t done = 0; done < all; done += CONVERTED_NUMBERS) {
        size_t count = tw_min(all - done, CONVERTED_NUMBERS);
        tw_npy_convert(row + done * stored.number_bytes, stored, count, wide,
                       (tw_npy_type){'f', sizeof(double), 1, false});
        for (size_t i = 0; i < count; i++)
            ((float *)values)[done + i] = (float)wide[i];
    }
}

/* The keys of the side file. One that is null or absent is unknown, and one of another type spoils
 * it. */
typedef struct description {
    twite_spectra *spectra;
    json_object *root;
    const char *wrong_key; /* Or NULL. */
} description;

static json_object *find(description *self, const char *key, json_type type) {
    json_object *value = json_object_object_get(self->root, key);
    bool fits = json_object_is_type(value, type) ||
                (type == json_type_double && json_object_is_type(value, json_type_int));
    self->wrong_key = value && !fits ? key : self->wrong_key;
    return fits ? value : NULL;
}

static double number_of(description *self, const char *key) {
    json_object *value = find(self, key, json_type_double);
    return value ? json_object_get_double(value) : (double)NAN;
}

static const char *copy_text(description *self, json_object *value) {
    char clean[1024];
    return tw_arena_text(
        &self->spectra->arena,
        tw_clean_text(clean, sizeof clean, value ? json_object_get_string(value) : ""));
}

static bool has_length(json_object *list, size_t length) {
    return list && json_object_array_length(list) == length;
}

static void take_names(description *self) {
    twite_axes *axes = &self->spectra->axes;
    json_object *streams = find(self, "streams", json_type_array);
    json_object *products = find(self, "products", json_type_array);
    const char **names = (const char **)axes->product_names;
    axes->streams = streams ? json_object_array_length(streams) : 0;
    uint16_t *ids = tw_arena_array(&self->spectra->arena, axes->streams + 1, sizeof *ids);
    for (size_t i = 0; ids && i < axes->streams; i++)
        ids[i] = (uint16_t)json_object_get_int(json_object_array_get_idx(streams, i));
    axes->stream_ids = ids;
    for (size_t i = 0; ids && i < axes->products; i++) {
        char name[8];
        if (has_length(products, axes->products)) {
            names[i] = copy_text(self, json_object_array_get_idx(products, i));
        } else if (axes->kind != TWITE_POWERS && axes->streams == axes->products) {
            tw_name_stream(ids, axes->streams, i, name);
            names[i] = tw_arena_text(&self->spectra->arena, name);
        }
    }
    if (self->spectra->arena.failed || !has_length(products, axes->products))
        return;
    bool is_sum = strcmp(names[0], "I") == 0;
    axes->summed_streams = is_sum ? axes->streams : 0;
    axes->signed_products = axes->products != 4              ? 0
                            : is_sum                         ? 3
                            : strcmp(names[2], "RE_PQ") == 0 ? 2
                                                             : 0;
}

static twite_status take_axes(description *self, const char *name) {
    twite_axes *axes = &self->spectra->axes;
    json_object *shape = json_object_is_type(self->root, json_type_object)
                             ? find(self, "shape", json_type_array)
                             : NULL;
    if (!has_length(shape, 3) ||
        json_object_get_uint64(json_object_array_get_idx(shape, 1)) != axes->products ||
        json_object_get_uint64(json_object_array_get_idx(shape, 2)) != axes->channels)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: describes an array of another shape than %s; correct it, or move it away", name,
            self->spectra->file.name);
    uint64_t described = json_object_get_uint64(json_object_array_get_idx(shape, 0));
    if (described != axes->expected_spectra)
        tw_note(&self->spectra->notes,
                "%s: describes %" PRIu64 " spectra, and the array has %" PRIu64
                "; they are taken to start at its start",
                name, described, axes->expected_spectra);
    take_names(self);
    axes->frequency_start = number_of(self, "frequency_start_hz");
    axes->frequency_step = number_of(self, "frequency_step_hz");
    axes->bandwidth = axes->frequency_step * (double)axes->channels;
    axes->time_step = number_of(self, "time_step_s");
    axes->integrate = axes->kind == TWITE_VOLTAGES
                          ? 1
                          : json_object_get_uint64(find(self, "integrate", json_type_double));
    axes->dm = fmax(number_of(self, "dm"), 0);
    axes->reference_freq = fmax(number_of(self, "reference_frequency_hz"), 0);
    if (fabs(number_of(self, "ra_deg")) <= 360 && fabs(number_of(self, "dec_deg")) <= 90) {
        axes->ra_hours = number_of(self, "ra_deg") / 15;
        axes->dec_degrees = number_of(self, "dec_deg");
    }
    if (isfinite(number_of(self, "velocity_start_m_s") + number_of(self, "velocity_step_m_s"))) {
        axes->velocity_start = number_of(self, "velocity_start_m_s");
        axes->velocity_step = number_of(self, "velocity_step_m_s");
    }
    axes->is_baseband = json_object_get_boolean(find(self, "baseband", json_type_boolean));
    json_object *unit = find(self, "unit", json_type_string);
    axes->unit = unit ? copy_text(self, unit) : NULL;
    axes->taps = (size_t)json_object_get_uint64(find(self, "taps", json_type_double));
    axes->window = copy_text(self, find(self, "window", json_type_string));
    axes->input = copy_text(self, find(self, "input", json_type_string));
    axes->source = copy_text(self, find(self, "source", json_type_string));
    axes->telescope = copy_text(self, find(self, "telescope", json_type_string));
    json_object *start = find(self, "start_utc", json_type_string);
    axes->has_start = start && tw_utc_parse(json_object_get_string(start), &axes->start);
    self->wrong_key = start && !axes->has_start ? "start_utc" : self->wrong_key;
    return self->wrong_key
               ? TW_FAIL(TWITE_ERROR_DATA, "%s: its %s is not as Twite writes it; correct it", name,
                         self->wrong_key)
               : TWITE_OK;
}

static twite_status read_side_file(twite_spectra *self, tw_input_file *side) {
    TW_TRY(tw_spectra_open_beside(self, ".json", side));
    if (!side->name) {
        tw_note(&self->notes,
                "%s: has no .json beside it, so its times and frequencies are unknown",
                self->file.name);
        return TWITE_OK;
    }
    if (!side->seekable || side->size > MOST_JSON_BYTES)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is empty, or larger than 1 MiB; copy it again, or move it away",
                       side->name);
    TW_TRY(tw_input_peek(side, MOST_JSON_BYTES));
    description found = {.spectra = self};
    twite_status status = tw_json_parse(side->name, side->buffer, side->buffered, &found.root);
    if (status == TWITE_OK)
        status = take_axes(&found, side->name);
    json_object_put(found.root);
    return status;
}

twite_status tw_open_npy_spectra(twite_spectra *self) {
    const char *name = self->file.name;
    twite_axes *axes = &self->axes;
    tw_npy_array array;
    TW_TRY(tw_npy_read_header(&self->file, &array));
    if (array.dimensions != 3 || array.fortran_order)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: is not an array of (time, product, channel) in C order; read it with numpy", name);
    TW_TRY(tw_spectra_set_shape(self, array.shape[1], array.shape[2]));
    axes->kind = array.type.kind == 'b'  ? TWITE_FLAGS
                 : array.type.parts == 2 ? TWITE_VOLTAGES
                                         : TWITE_POWERS;
    axes->bits = axes->kind == TWITE_FLAGS ? 8 : 32;
    axes->signed_products = axes->kind == TWITE_POWERS ? axes->signed_products : 0;
    self->offset = array.offset;
    self->value_bits = (size_t)8 * array.type.parts * array.type.number_bytes;
    self->decode = decode;
    self->state = tw_arena_array(&self->arena, 1, sizeof array.type);
    if (!self->state)
        return TWITE_ERROR_MEMORY;
    memcpy(self->state, &array.type, sizeof array.type);
    uint64_t held = (self->file.size - array.offset) / tw_stored_row_bytes(self);
    axes->expected_spectra = held < array.shape[0] ? held : array.shape[0];
    if (held < array.shape[0])
        tw_note(&self->notes, "%s: is cut short, with %" PRIu64 " of its %" PRIu64 " spectra", name,
                held, array.shape[0]);
    tw_input_file side = {0};
    twite_status status = read_side_file(self, &side);
    tw_input_close(&side);
    return status;
}
