#include "io/read/dada/keys.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"

/* Within this, BW and TSAMP say the same, and BW is the one that a header can give exactly. */
static const double rounding_tolerance = 1e-6;

/* Many instruments have a layout of their own, which no key describes and which would read without
 * complaint. Those here are as dspsr unpacks them. */
typedef struct instrument {
    const char *name;
    size_t heap_steps; /* 0 if its layout is not known. */
    twite_order order;
    /* Its types for NBIT 8, 16 and 32, less their first letter; NULL where it has none. */
    const char *numbers[3];
    bool is_real, has_one_channel, has_one_pol, mingles_pols, swaps_steps;
} instrument;

static const instrument instruments[] = {
    {"MKBF", 256, TWITE_ORDER_TPF, .numbers = {"i8"}},
    {"MeerKAT", 256, TWITE_ORDER_TPF, .numbers = {"i8"}},
    {"MKBFRo", 256, TWITE_ORDER_TPF, {"i8"}, .swaps_steps = true},
    {"KPSR", 128, TWITE_ORDER_TPF, {"i8"}, .has_one_pol = true},
    {"CASPSR", 4, TWITE_ORDER_TPF, {"i8"}, .is_real = true, .has_one_channel = true},
    {"UWB", 2048, TWITE_ORDER_TPF, {NULL, "u16"}, .has_one_channel = true},
    {"Medusa", 2048, TWITE_ORDER_TPF, {NULL, "u16"}, .has_one_channel = true},
    {"LowCBF", 32, TWITE_ORDER_TFP, .numbers = {NULL, "i16", "i32"}},
    {"LFAASP", 2048, TWITE_ORDER_TFP, {"i8"}, .mingles_pols = true},
    {"Boreas", 384, TWITE_ORDER_TFP, .numbers = {NULL, "i16", "f32"}},
    {.name = "APSR"},
    {.name = "BPSR"},
    {.name = "CPSR2"},
    {.name = "MidCBF"},
    {.name = "MOPSR"}};

static const instrument plain = {"", 1, TWITE_ORDER_DEFAULT, .numbers = {"i8", "i16", "f32"}};

static void look_up(tw_fields *fields) {
    tw_dada_value value;
    if (!tw_dada_find(*(const tw_dada_text *)fields->header, fields->key, &value))
        return;
    memcpy(fields->value, value.text, sizeof fields->value);
    if (value.disputed)
        tw_radio_note(fields->file, "%s is set twice; the first value, %.40s, is used", fields->key,
                      value.text);
}

/* Of the last key. */
static void refuse(const tw_fields *fields, const char *meaning) {
    tw_radio_unsupported(fields->file, TWITE_ERROR_UNSUPPORTED, "%s %.40s (%s) is not supported",
                         fields->key, fields->value, meaning);
}

static bool is_one_of(tw_fields *fields, const char *key, const char *const *words) {
    return tw_field_find(fields, key) && tw_find_word(words, fields->value) >= 0;
}

/* Whether the key is there, and is not this number. */
static bool differs(tw_fields *fields, const char *key, double usual) {
    double number = 0;
    return tw_field_number(fields, key, usual, usual, &number) == TW_FIELD_WRONG;
}

static const instrument *find_instrument(tw_fields *fields) {
    for (size_t i = 0; i < TW_COUNT(instruments); i++) {
        if (!is_one_of(fields, "INSTRUMENT", (const char *const[]){instruments[i].name, NULL}))
            continue;
        if (instruments[i].heap_steps > 0)
            return &instruments[i];
        refuse(fields, "an order of samples of its own");
    }
    return &plain;
}

/* The letter of the type: i, u or f. */
static char read_encoding(tw_fields *fields, uint64_t bits, char usual) {
    static const char *const offset[] = {"OFFSETBINARY", "OFFSET_BINARY", "OFFSET BINARY",
                                         "UNSIGNED", NULL};
    static const char *const integers[] = {"TWOSCOMPLEMENT", "TWOS_COMPLEMENT", "TWOS COMPLEMENT",
                                           "SIGNED", NULL};
    static const char *const floats[] = {"FLOAT", "FLOATINGPOINT", "FLOATING_POINT", NULL};
    if (is_one_of(fields, "ENCODING", offset))
        return 'u';
    if (is_one_of(fields, "ENCODING", integers))
        return 'i';
    if (bits > 8 && is_one_of(fields, "ENCODING", floats))
        return 'f';
    if (tw_field_find(fields, "ENCODING"))
        refuse(fields, "with this NBIT");
    return usual;
}

static const char *read_byte_order(tw_fields *fields, uint64_t bits) {
    if (bits == 8 || !tw_field_find(fields, "ENDIAN") ||
        is_one_of(fields, "ENDIAN", (const char *const[]){"LITTLE", "LITTLE_ENDIAN", "LE", NULL}))
        return "_le";
    if (!is_one_of(fields, "ENDIAN", (const char *const[]){"BIG", "BIG_ENDIAN", "BE", NULL}))
        refuse(fields, "neither little nor big");
    return "_be";
}

static twite_status read_dtype(tw_fields *fields, const instrument *maker, tw_dada_facts *facts) {
    tw_recording *recording = &fields->file->recording;
    if (recording->origins.dtype) {
        facts->step_bits =
            (double)recording->dtype->bits * (recording->dtype->complex_samples ? 2 : 1);
        return TWITE_OK;
    }
    uint64_t parts = 1;
    if (tw_field_count(fields, "NDIM", 1, 4, &parts) == TW_FIELD_WRONG || parts == 3)
        return tw_field_refuse(fields, "1 (real) or 2 (complex)", "`dtype`");
    if (parts == 4)
        refuse(fields, "detected powers");
    if (is_one_of(fields, "STATE",
                  (const char *const[]){parts == 1 ? "Analytic" : "Nyquist", NULL}))
        refuse(fields, "with this NDIM");
    /* Some writers mark floats with a minus, as FITS does. */
    uint64_t bits = 32;
    if (tw_field_count(fields, "NBIT", 1, 64, &bits) != TW_FIELD_GOOD &&
        strcmp(fields->value, "-32") != 0)
        return tw_field_refuse(fields, "a number of bits", NULL);
    facts->step_bits = (double)(bits * parts);
    const char *number = bits == 8 || bits == 16 || bits == 32 ? maker->numbers[bits / 16] : NULL;
    if (!number) {
        refuse(fields,
               maker == &plain ? "samples other than 8, 16 or 32 bits" : "with this INSTRUMENT");
        return TWITE_OK;
    }
    char letter = read_encoding(fields, bits, *(*fields->value == '-' ? "f" : number));
    char name[16];
    snprintf(name, sizeof name, "%c%c%d%s", parts == 2 ? 'c' : 'r', letter, (int)bits,
             read_byte_order(fields, bits));
    if (fields->file->unsupported[0])
        return TWITE_OK;
    recording->dtype = tw_dtype_named(name);
    recording->origins.dtype = letter != *number ? "NBIT, NDIM, ENCODING" : "NBIT, NDIM";
    return TWITE_OK;
}

static twite_status read_inputs(tw_fields *fields, tw_dada_facts *facts) {
    tw_recording *recording = &fields->file->recording;
    uint64_t count = 0;
    if (!recording->origins.streams) {
        if (tw_field_count(fields, "NPOL", 1, 4, &count) != TW_FIELD_GOOD || count == 3)
            return tw_field_refuse(fields, "1 or 2", "`pols`");
        if (count > TW_MOST_POLS)
            refuse(fields, "detected powers");
        recording->streams = (size_t)count;
        recording->origins.streams = "NPOL";
    }
    count = 1;
    tw_field_state state =
        tw_field_count(fields, "NCHAN", 1, TWITE_SPECTROMETER_MAX_CHANNELS, &count);
    if (state == TW_FIELD_WRONG)
        return tw_field_refuse(fields, "a number of channels", NULL);
    recording->origins.coarse_channels = state == TW_FIELD_GOOD ? "NCHAN" : NULL;
    recording->coarse_channels = (size_t)count;
    facts->step_bits *= (double)(recording->streams * recording->coarse_channels);
    return TWITE_OK;
}

/* A beam's header may count the antennas that were added up, and its rate of bytes then shows that
 * they are not apart. */
static bool has_one_antenna(tw_fields *fields, const instrument *maker,
                            const tw_dada_facts *facts) {
    double microseconds = 0;
    double bytes = 0;
    return !differs(fields, "NANT", 1) || maker != &plain ||
           (tw_field_number(fields, "TSAMP", 0, 1e9, &microseconds) == TW_FIELD_GOOD &&
            tw_field_number(fields, "BYTES_PER_SECOND", 1, 1e15, &bytes) == TW_FIELD_GOOD &&
            fabs(bytes * microseconds / 1e6 * 8 / facts->step_bits - 1) < 0.01);
}

static void refuse_other_axes(tw_fields *fields, const instrument *maker,
                              const tw_dada_facts *facts) {
    static const char *const detected[] = {"Intensity", "PPQQ", "Coherence", "Stokes", NULL};
    if (is_one_of(fields, "STATE", detected))
        refuse(fields, "detected powers");
    if (!has_one_antenna(fields, maker, facts) && tw_field_find(fields, "NANT"))
        refuse(fields, "several antennas, in an order that no key gives");
    if (differs(fields, "NBEAM", 1))
        refuse(fields, "several beams");
    if (differs(fields, "NBIN", 1))
        refuse(fields, "folded data");
    if (tw_field_find(fields, "WT_NSAMP"))
        refuse(fields, "packets whose scales and weights are in another file");
}

/* The letters of ORDER, slowest first, less those of axes that have one entry. */
static void read_axes(tw_fields *fields, char axes[TW_NAME_BYTES]) {
    const tw_recording *recording = &fields->file->recording;
    size_t count = 0;
    bool is_unsaid = is_one_of(fields, "ORDER", (const char *const[]){"native", NULL});
    for (const char *letter = is_unsaid ? "" : fields->value; *letter; letter++) {
        char axis = (char)toupper((unsigned char)*letter);
        bool is_single = axis == 'S' || (axis == 'P' && recording->streams == 1) ||
                         (axis == 'F' && recording->coarse_channels == 1);
        if (!is_single && (count == 0 || axes[count - 1] != axis))
            axes[count++] = axis;
    }
    axes[count] = '\0';
}

static void read_order(tw_fields *fields, tw_dada_facts *facts) {
    static const char *const readable[] = {"",   "P",  "F",   "PF",  "FP", "T",
                                           "TP", "TF", "TPF", "TFP", NULL};
    tw_radio_file *file = fields->file;
    twite_order *order = &facts->layout.order;
    *order = file->reading->order;
    if (*order != TWITE_ORDER_DEFAULT)
        return;
    char axes[TW_NAME_BYTES] = "";
    read_axes(fields, axes);
    if (tw_find_word(readable, axes) < 0)
        refuse(fields, "samples in blocks or heaps");
    if (file->recording.streams == 1 || file->recording.coarse_channels == 1)
        return;
    if (strlen(axes) == 3)
        *order = axes[1] == 'P' ? TWITE_ORDER_TPF : TWITE_ORDER_TFP;
    else
        tw_radio_unsupported(
            file, TWITE_ERROR_ARGUMENT,
            "no ORDER says how its polarisations and channels are interleaved; give "
            "`order=tpf` (as baseband has them) or `order=tfp` (as dspsr does)");
}

static void take_heaps(tw_fields *fields, const instrument *maker, tw_dada_facts *facts) {
    tw_radio_file *file = fields->file;
    const tw_recording *recording = &file->recording;
    const tw_dtype *dtype = recording->dtype;
    if (differs(fields, "UDP_NSAMP", (double)maker->heap_steps))
        refuse(fields, "with this INSTRUMENT");
    tw_field_find(fields, "INSTRUMENT");
    if (dtype && (dtype->complex_samples == maker->is_real || dtype->bits > 32 ||
                  (maker->swaps_steps && dtype->bits > 8) ||
                  (maker->has_one_channel && recording->coarse_channels > 1) ||
                  recording->streams > (maker->has_one_pol ? 1 : TW_MOST_POLS)))
        refuse(fields, "with this NDIM, NPOL and NCHAN");
    facts->layout = (tw_interleaved){
        .order = maker->order, maker->heap_steps, maker->mingles_pols, maker->swaps_steps};
    if (file->reading->order != TWITE_ORDER_DEFAULT)
        tw_note(file->notes, "`order` has no effect on the heaps of INSTRUMENT %s", maker->name);
}

/* The type, the inputs and their order. */
static twite_status read_layout(tw_fields *fields, tw_dada_facts *facts) {
    const instrument *maker = find_instrument(fields);
    facts->layout.heap_steps = maker->heap_steps;
    TW_TRY(read_dtype(fields, maker, facts));
    TW_TRY(read_inputs(fields, facts));
    refuse_other_axes(fields, maker, facts);
    if (maker == &plain)
        read_order(fields, facts);
    else
        take_heaps(fields, maker, facts);
    const tw_dtype *dtype = fields->file->recording.dtype;
    facts->layout.is_one_sided =
        dtype && dtype->complex_samples &&
        tw_field_number(fields, "DSB", 0, 0, &(double){0}) == TW_FIELD_GOOD;
    return TWITE_OK;
}

static twite_status read_start(tw_fields *fields, tw_dada_facts *facts) {
    static const char *const sums[2][4] = {{"UTC_START", "UTC_START + PICOSECONDS",
                                            "UTC_START + OBS_OFFSET",
                                            "UTC_START + PICOSECONDS + OBS_OFFSET"},
                                           {"MJD_START", NULL, "MJD_START + OBS_OFFSET", NULL}};
    tw_recording *recording = &fields->file->recording;
    if (recording->origins.start)
        return TWITE_OK;
    bool from_mjd = !tw_field_find(fields, "UTC_START");
    double picoseconds = 0;
    if (from_mjd) {
        if (!tw_field_find(fields, "MJD_START"))
            return TWITE_OK;
        if (!tw_utc_parse_mjd(fields->value, &recording->start))
            return tw_field_refuse(fields, "a modified Julian date", "`start`");
    } else {
        if (!tw_utc_parse(fields->value, &recording->start))
            return tw_field_refuse(fields, "a time as YYYY-MM-DD-hh:mm:ss", "`start`");
        if (tw_field_number(fields, "PICOSECONDS", -1e12, 1e12, &picoseconds) == TW_FIELD_WRONG)
            return tw_field_refuse(fields, "a fraction of a second", "`start`");
    }
    facts->epoch = recording->start;
    facts->has_epoch = tw_utc_add(&facts->epoch, picoseconds * 1e-12);
    uint64_t offset = facts->offset;
    if (tw_field_find(fields, "OBS_OFFSET") && !facts->has_offset)
        return tw_field_refuse(fields, "a number of bytes", "`start`");
    double seconds = picoseconds * 1e-12 + (double)offset * 8 / facts->step_bits / recording->rate;
    if (!tw_utc_add(&recording->start, seconds))
        return tw_field_refuse(fields, "an offset that ends before the year 10000", "`start`");
    recording->origins.start = sums[from_mjd][(picoseconds != 0) + 2 * (offset != 0)];
    return TWITE_OK;
}

/* A position is only passed on, so a bad one costs a note, not the observation. */
static bool read_angle(tw_fields *fields, const char *key, double lowest, double highest,
                       double *angle) {
    if (!tw_field_find(fields, key))
        return false;
    /* A bare number could be hours, degrees or radians. */
    bool has_fields = strpbrk(fields->value, ": ") != NULL;
    if (tw_parse_sexagesimal(fields->value, angle) && (has_fields || *angle == 0) &&
        *angle >= lowest && *angle <= highest)
        return true;
    tw_radio_note(fields->file, "%s is '%.40s', not an angle as 12:34:56.7; it is left out", key,
                  fields->value);
    return false;
}

static void read_labels(tw_fields *fields) {
    tw_recording *recording = &fields->file->recording;
    tw_fields_read_names(fields, "SOURCE", "TELESCOPE");
    if (recording->origins.right_ascension && recording->origins.declination)
        recording->origins.position = recording->origins.right_ascension;
    else if (read_angle(fields, "RA", 0, 24, &recording->right_ascension) &&
             read_angle(fields, "DEC", -90, 90, &recording->declination))
        recording->origins.position = "RA, DEC";
}

/* Leaves 0 where it returns false. */
static bool read_bytes(tw_fields *fields, const char *key, uint64_t *bytes) {
    bool found = tw_field_count(fields, key, 0, (uint64_t)1 << 62, bytes) == TW_FIELD_GOOD;
    *bytes = found ? *bytes : 0;
    return found;
}

/* As 4/3. A lone channel's band is simply as wide as its rate. */
static twite_status read_oversampling(tw_fields *fields) {
    if (!tw_field_find(fields, "OS_FACTOR"))
        return TWITE_OK;
    char text[sizeof fields->value];
    char *slash = strchr(memcpy(text, fields->value, sizeof text), '/');
    double factor = 0;
    double divisor = 1;
    if (slash)
        *slash = '\0';
    if (!tw_parse_decimal(text, &factor) || (slash && !tw_parse_decimal(slash + 1, &divisor)) ||
        !(factor / divisor >= 1 && factor / divisor <= 16))
        return tw_field_refuse(fields, "a ratio from 1 to 16, such as 4/3", NULL);
    fields->file->recording.oversampling = factor == divisor ? 0 : factor / divisor;
    return TWITE_OK;
}

twite_status tw_dada_describe(tw_radio_file *file, tw_dada_text header, tw_dada_facts *facts) {
    tw_fields fields = {file, look_up, .header = &header};
    tw_recording *recording = &file->recording;
    *facts = (tw_dada_facts){0};
    facts->has_offset = read_bytes(&fields, "OBS_OFFSET", &facts->offset);
    read_bytes(&fields, "FILE_SIZE", &facts->size);
    read_bytes(&fields, "OBS_OVERLAP", &facts->overlap);
    TW_TRY(read_layout(&fields, facts));
    TW_TRY(read_oversampling(&fields));
    if (tw_field_find(&fields, "CHAN_DM"))
        tw_parse_decimal(fields.value, &recording->removed_dm);
    TW_TRY(tw_fields_read_rate(&fields, "TSAMP", 1e6, "microseconds"));
    TW_TRY(tw_fields_read_centre(&fields, "FREQ"));
    TW_TRY(tw_fields_read_band(&fields, "BW", 1, rounding_tolerance));
    if (recording->coarse_channels == 1 && recording->oversampling > 0) {
        recording->oversampling = 0;
        recording->origins.bandwidth = NULL;
    }
    TW_TRY(read_start(&fields, facts));
    read_labels(&fields);
    if (recording->dtype)
        tw_recording_complete(recording);
    return TWITE_OK;
}
