/* What a PSRDADA header says about its recording. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"
#include "formats/radio/dada_header.h"
#include "formats/radio/fields.h"
#include "formats/radio/interleaved.h"

/* Within this, BW and TSAMP say the same, and BW is the one that a header can give exactly. */
static const double rounding_tolerance = 1e-6;

/* MeerKAT's beamformer sends this many time steps of a channel together. No key says so. */
enum { MEERKAT_HEAP_STEPS = 256 };

typedef struct parser {
    tw_radio_file *file;
    tw_dada_text header;
    tw_fields fields;
    double step_bits;
    tw_run run;
    tw_interleaved layout;
} parser;

static void look_up(tw_fields *fields) {
    tw_dada_value value;
    if (!tw_dada_find(*(const tw_dada_text *)fields->header, fields->key, &value))
        return;
    memcpy(fields->value, value.text, sizeof fields->value);
    if (value.disputed)
        tw_note(fields->file->notes, "%s: %s is set twice; the first value, %.40s, is used",
                fields->file->input.name, fields->key, value.text);
}

static void refuse_layout(const parser *dada, const char *meaning) {
    tw_radio_file *file = dada->file;
    if (!file->unsupported[0])
        snprintf(file->unsupported, sizeof file->unsupported, "%s %.40s (%s) is not supported",
                 dada->fields.key, dada->fields.value, meaning);
}

static bool is_one_of(const parser *dada, const char *const *words) {
    return tw_find_word(words, dada->fields.value) >= 0;
}

static twite_status load_header(parser *dada) {
    tw_input_file *input = &dada->file->input;
    dada->header = (tw_dada_text){input->buffer, input->buffered};
    if (!tw_field_find(&dada->fields, "HDR_SIZE")) {
        if (tw_dada_format.recognise(input->buffer, input->buffered))
            return tw_field_refuse(&dada->fields, "a size", NULL);
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no PSRDADA header (no HDR_SIZE); for raw samples give "
                       "--input-format raw and --dtype",
                       input->name);
    }
    uint64_t bytes = 0;
    if (!tw_field_is_count(&dada->fields, 64, TW_DADA_MOST_HEADER_BYTES, &bytes))
        return tw_field_refuse(&dada->fields, "a size from 64 bytes to 16 MiB", NULL);
    TW_TRY(tw_input_peek(input, (size_t)bytes));
    if (input->buffered < bytes)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut: it ends after %zu bytes, inside its header (HDR_SIZE %" PRIu64
                       ")",
                       input->name, input->buffered, bytes);
    dada->header = (tw_dada_text){input->buffer, (size_t)bytes};
    dada->run.offset = bytes;
    return TWITE_OK;
}

/* Whether the samples are unsigned. */
static bool read_encoding(parser *dada, uint64_t bits) {
    static const char *const little[] = {"LITTLE", "LITTLE_ENDIAN", "LE", NULL};
    static const char *const offset[] = {"OFFSETBINARY", "OFFSET_BINARY", "OFFSET BINARY",
                                         "UNSIGNED", NULL};
    static const char *const integers[] = {"TWOSCOMPLEMENT", "TWOS_COMPLEMENT", "TWOS COMPLEMENT",
                                           "SIGNED", NULL};
    static const char *const floats[] = {"FLOAT", "FLOATINGPOINT", "FLOATING_POINT", NULL};
    if (bits > 8 && tw_field_find(&dada->fields, "ENDIAN") && !is_one_of(dada, little))
        refuse_layout(dada, "samples that are not little-endian");
    if (!tw_field_find(&dada->fields, "ENCODING"))
        return false;
    if (bits == 8 && is_one_of(dada, offset))
        return true;
    if (!is_one_of(dada, bits == 32 ? floats : integers))
        refuse_layout(dada, "with this NBIT; --dtype overrides both");
    return false;
}

static twite_status read_dtype(parser *dada) {
    tw_recording *recording = &dada->file->recording;
    if (recording->origins.dtype) {
        dada->step_bits =
            (double)recording->dtype->bits * (recording->dtype->complex_samples ? 2 : 1);
        return TWITE_OK;
    }
    uint64_t parts = 1;
    if (tw_field_find(&dada->fields, "NDIM") &&
        (!tw_field_is_count(&dada->fields, 1, 4, &parts) || parts == 3))
        return tw_field_refuse(&dada->fields, "1 (real) or 2 (complex)", "--dtype");
    if (parts == 4)
        refuse_layout(dada, "detected powers");
    /* Some writers mark floats with a minus, as FITS does. */
    uint64_t bits = 32;
    if (!tw_field_find(&dada->fields, "NBIT") ||
        (strcmp(dada->fields.value, "-32") != 0 && !tw_field_is_count(&dada->fields, 1, 64, &bits)))
        return tw_field_refuse(&dada->fields, "a number of bits", "--dtype");
    dada->step_bits = (double)(bits * parts);
    if (bits != 8 && bits != 16 && bits != 32)
        refuse_layout(dada, "samples other than 8, 16 or 32 bits");
    bool offset = read_encoding(dada, bits);
    if (dada->file->unsupported[0])
        return TWITE_OK;
    twite_sample_type byte = offset ? TWITE_SAMPLE_U8 : TWITE_SAMPLE_I8;
    recording->dtype = tw_dtype_of(bits == 8    ? byte
                                   : bits == 16 ? TWITE_SAMPLE_I16
                                                : TWITE_SAMPLE_F32,
                                   parts == 2);
    recording->origins.dtype = offset ? "NBIT, NDIM, ENCODING" : "NBIT, NDIM";
    return TWITE_OK;
}

static twite_status read_inputs(parser *dada) {
    tw_recording *recording = &dada->file->recording;
    uint64_t count = 0;
    if (!recording->origins.pols) {
        if (!tw_field_find(&dada->fields, "NPOL") ||
            !tw_field_is_count(&dada->fields, 1, 4, &count) || count == 3)
            return tw_field_refuse(&dada->fields, "1 or 2", "--pols");
        if (count > TW_MOST_POLS)
            refuse_layout(dada, "detected powers");
        recording->pols = (size_t)count;
        recording->origins.pols = "NPOL";
    }
    count = 1;
    if (tw_field_find(&dada->fields, "NCHAN")) {
        if (!tw_field_is_count(&dada->fields, 1, TWITE_SPECTROMETER_MAX_CHANNELS, &count))
            return tw_field_refuse(&dada->fields, "a number of channels", NULL);
        recording->origins.coarse_channels = "NCHAN";
    }
    recording->coarse_channels = (size_t)count;
    dada->step_bits *= (double)(recording->pols * recording->coarse_channels);
    return TWITE_OK;
}

/* The letters of ORDER, slowest first, for time and the axes that have more than one entry. */
static void read_axes(parser *dada, char axes[4]) {
    const tw_recording *recording = &dada->file->recording;
    memset(axes, 0, 4);
    if (!tw_field_find(&dada->fields, "ORDER") ||
        dada->fields.value[strspn(dada->fields.value, "TPFStpfs")])
        return;
    for (const char *letter = dada->fields.value; *letter; letter++) {
        char axis = (char)toupper((unsigned char)*letter);
        bool counts = axis == 'T' || (axis == 'P' && recording->pols > 1) ||
                      (axis == 'F' && recording->coarse_channels > 1);
        if (counts && !strchr(axes, axis))
            axes[strlen(axes)] = axis;
    }
}

static void read_order(parser *dada) {
    tw_radio_file *file = dada->file;
    dada->layout.order = file->reading->order;
    if (dada->layout.order != TW_ORDER_UNSAID)
        return;
    char axes[4];
    read_axes(dada, axes);
    if (axes[0] != 'T' && strchr(axes, 'T'))
        refuse_layout(dada, "polarisations or channels in blocks; --order overrides it");
    if (file->unsupported[0] || file->recording.pols == 1 || file->recording.coarse_channels == 1)
        return;
    if (strlen(axes) == 3) {
        dada->layout.order = axes[1] == 'P' ? TW_ORDER_TPF : TW_ORDER_TFP;
        return;
    }
    file->unsupported_status = TWITE_ERROR_ARGUMENT;
    snprintf(file->unsupported, sizeof file->unsupported,
             "no ORDER says how its polarisations and channels are interleaved; give --order tpf "
             "(as baseband has them) or --order tfp (as dspsr does)");
}

/* Other layouts would read without complaint, and give wrong spectra. */
static void read_layout(parser *dada) {
    static const char *const own_layouts[] = {"MKBFRo", "CASPSR", "CPSR2", "UWB", "Medusa", NULL};
    static const char *const detected[] = {"Intensity", "PPQQ", "Coherence", "Stokes", NULL};
    if (tw_field_find(&dada->fields, "STATE") && is_one_of(dada, detected))
        refuse_layout(dada, "detected powers");
    bool named = tw_field_find(&dada->fields, "INSTRUMENT");
    if (named && is_one_of(dada, own_layouts))
        refuse_layout(dada, "an order of samples of its own");
    if (!named || strcasecmp(dada->fields.value, "MKBF") != 0) {
        read_order(dada);
        return;
    }
    dada->layout.heap_steps = MEERKAT_HEAP_STEPS;
    if (dada->file->reading->order != TW_ORDER_UNSAID)
        tw_note(dada->file->notes, "--order has no effect on the heaps of INSTRUMENT MKBF");
}

static twite_status read_start(parser *dada) {
    static const char *const sums[2][4] = {{"UTC_START", "UTC_START + PICOSECONDS",
                                            "UTC_START + OBS_OFFSET",
                                            "UTC_START + PICOSECONDS + OBS_OFFSET"},
                                           {"MJD_START", NULL, "MJD_START + OBS_OFFSET", NULL}};
    tw_recording *recording = &dada->file->recording;
    if (recording->origins.start)
        return TWITE_OK;
    bool from_mjd = !tw_field_find(&dada->fields, "UTC_START");
    double picoseconds = 0;
    if (from_mjd) {
        if (!tw_field_find(&dada->fields, "MJD_START"))
            return TWITE_OK;
        if (!tw_utc_parse_mjd(dada->fields.value, &recording->start))
            return tw_field_refuse(&dada->fields, "a modified Julian date", "--start");
    } else {
        if (!tw_utc_parse(dada->fields.value, &recording->start))
            return tw_field_refuse(&dada->fields, "a time as YYYY-MM-DD-hh:mm:ss", "--start");
        if (tw_field_find(&dada->fields, "PICOSECONDS") &&
            !tw_field_is_number(&dada->fields, -1e12, 1e12, &picoseconds))
            return tw_field_refuse(&dada->fields, "a fraction of a second", "--start");
    }
    uint64_t offset = 0;
    if (tw_field_find(&dada->fields, "OBS_OFFSET") &&
        !tw_field_is_count(&dada->fields, 0, UINT64_MAX, &offset))
        return tw_field_refuse(&dada->fields, "a number of bytes", "--start");
    double seconds = picoseconds * 1e-12 + (double)offset * 8 / dada->step_bits / recording->rate;
    if (!tw_utc_add(&recording->start, seconds))
        return tw_field_refuse(&dada->fields, "an offset that ends before the year 10000",
                               "--start");
    recording->origins.start = sums[from_mjd][(picoseconds != 0) + 2 * (offset != 0)];
    return TWITE_OK;
}

/* A position is only passed on, so a bad one costs a note, not the observation. */
static bool read_angle(parser *dada, const char *key, double lowest, double highest,
                       double *angle) {
    if (!tw_field_find(&dada->fields, key))
        return false;
    /* A bare number could be hours, degrees or radians. */
    bool has_fields = strpbrk(dada->fields.value, ": ") != NULL;
    if (tw_parse_sexagesimal(dada->fields.value, angle) && (has_fields || *angle == 0) &&
        *angle >= lowest && *angle <= highest)
        return true;
    tw_note(dada->file->notes, "%s: %s is '%.40s', not an angle as 12:34:56.7; it is left out",
            dada->file->input.name, key, dada->fields.value);
    return false;
}

static void read_labels(parser *dada) {
    tw_recording *recording = &dada->file->recording;
    tw_fields_read_names(&dada->fields, "SOURCE", "TELESCOPE");
    if (recording->origins.right_ascension && recording->origins.declination)
        recording->origins.position = recording->origins.right_ascension;
    else if (read_angle(dada, "RA", 0, 24, &recording->right_ascension) &&
             read_angle(dada, "DEC", -90, 90, &recording->declination))
        recording->origins.position = "RA, DEC";
    if (!tw_field_find(&dada->fields, "FILE_SIZE") ||
        !tw_field_is_count(&dada->fields, 0, UINT64_MAX, &dada->layout.promised_bytes))
        dada->layout.promised_bytes = 0;
}

/* Without a start, OBS_OFFSET still tells whether files follow on. */
static void read_place(parser *dada) {
    tw_radio_file *file = dada->file;
    uint64_t offset = 0;
    file->indexed = !file->recording.origins.start && tw_field_find(&dada->fields, "OBS_OFFSET") &&
                    tw_field_is_count(&dada->fields, 0, UINT64_MAX, &offset);
    file->steps_before = offset / tw_recording_step_bytes(&file->recording);
}

static twite_status open_file(tw_radio_file *file) {
    parser dada = {.file = file,
                   .fields = {file, look_up, .header = &dada.header},
                   .layout = {&dada.run, 1, TW_END_OF_FILE, .promise = "FILE_SIZE"}};
    TW_TRY(load_header(&dada));
    TW_TRY(read_dtype(&dada));
    TW_TRY(read_inputs(&dada));
    read_layout(&dada);
    TW_TRY(tw_fields_read_rate(&dada.fields, "TSAMP", 1e6, "microseconds"));
    TW_TRY(tw_fields_read_centre(&dada.fields, "FREQ"));
    TW_TRY(tw_fields_read_band(&dada.fields, "BW", 1, rounding_tolerance));
    TW_TRY(read_start(&dada));
    read_labels(&dada);
    if (file->recording.dtype)
        tw_recording_complete(&file->recording);
    if (!file->unsupported[0]) {
        read_place(&dada);
        return tw_interleaved_open(file, dada.layout);
    }
    if (file->input.seekable)
        file->steps = (uint64_t)((double)(file->input.size - dada.run.offset) * 8 / dada.step_bits);
    return TWITE_OK;
}

/* There is no magic number, but samples do not spell out these keys. */
static bool recognise(const char *head, size_t bytes) {
    static const char *const keys[] = {"HDR_SIZE", "HDR_VERSION", "UTC_START", "TSAMP"};
    tw_dada_value value;
    for (size_t i = 0; i < TW_COUNT(keys); i++) {
        if (tw_dada_find((tw_dada_text){head, bytes}, keys[i], &value))
            return true;
    }
    return false;
}

const tw_radio_format tw_dada_format = {.name = "dada",
                                        .extensions = (const char *const[]){"dada", NULL},
                                        .recognise = recognise,
                                        .open = open_file,
                                        .next = tw_interleaved_next,
                                        .fetch = tw_interleaved_fetch,
                                        .gapless = true,
                                        .fills_with_zeros = true};
