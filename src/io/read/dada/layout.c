/* The type and the order of PSRDADA's samples. Many instruments have a layout of their own, which
 * no key describes and which would read without complaint. Those here are as dspsr unpacks them. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/dada/keys.h"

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

typedef struct parser {
    tw_fields *fields;
    tw_radio_file *file;
    tw_dada_facts *facts;
    const instrument *maker;
} parser;

/* Of the last key. */
static void refuse(const parser *dada, const char *meaning) {
    tw_radio_unsupported(dada->file, TWITE_ERROR_UNSUPPORTED, "%s %.40s (%s) is not supported",
                         dada->fields->key, dada->fields->value, meaning);
}

static bool is_one_of(const parser *dada, const char *key, const char *const *words) {
    return tw_field_find(dada->fields, key) && tw_find_word(words, dada->fields->value) >= 0;
}

/* Whether the key is there, and is not this number. */
static bool differs(const parser *dada, const char *key, double usual) {
    double number = 0;
    return tw_field_find(dada->fields, key) &&
           !tw_field_is_number(dada->fields, usual, usual, &number);
}

static void find_instrument(parser *dada) {
    dada->maker = &plain;
    for (size_t i = 0; i < TW_COUNT(instruments); i++) {
        if (is_one_of(dada, "INSTRUMENT", (const char *const[]){instruments[i].name, NULL}))
            dada->maker = &instruments[i];
    }
    if (dada->maker->heap_steps == 0) {
        refuse(dada, "an order of samples of its own");
        dada->maker = &plain;
    }
}

/* The letter of the type: i, u or f. */
static char read_encoding(const parser *dada, uint64_t bits, char usual) {
    static const char *const offset[] = {"OFFSETBINARY", "OFFSET_BINARY", "OFFSET BINARY",
                                         "UNSIGNED", NULL};
    static const char *const integers[] = {"TWOSCOMPLEMENT", "TWOS_COMPLEMENT", "TWOS COMPLEMENT",
                                           "SIGNED", NULL};
    static const char *const floats[] = {"FLOAT", "FLOATINGPOINT", "FLOATING_POINT", NULL};
    if (is_one_of(dada, "ENCODING", offset))
        return 'u';
    if (is_one_of(dada, "ENCODING", integers))
        return 'i';
    if (bits > 8 && is_one_of(dada, "ENCODING", floats))
        return 'f';
    if (tw_field_find(dada->fields, "ENCODING"))
        refuse(dada, "with this NBIT");
    return usual;
}

static const char *read_byte_order(const parser *dada, uint64_t bits) {
    if (bits == 8 || !tw_field_find(dada->fields, "ENDIAN") ||
        is_one_of(dada, "ENDIAN", (const char *const[]){"LITTLE", "LITTLE_ENDIAN", "LE", NULL}))
        return "_le";
    if (!is_one_of(dada, "ENDIAN", (const char *const[]){"BIG", "BIG_ENDIAN", "BE", NULL}))
        refuse(dada, "neither little nor big");
    return "_be";
}

static twite_status read_dtype(const parser *dada) {
    tw_fields *fields = dada->fields;
    tw_recording *recording = &dada->file->recording;
    if (recording->origins.dtype) {
        dada->facts->step_bits =
            (double)recording->dtype->bits * (recording->dtype->complex_samples ? 2 : 1);
        return TWITE_OK;
    }
    uint64_t parts = 1;
    if (tw_field_find(fields, "NDIM") && (!tw_field_is_count(fields, 1, 4, &parts) || parts == 3))
        return tw_field_refuse(fields, "1 (real) or 2 (complex)", "`dtype`");
    if (parts == 4)
        refuse(dada, "detected powers");
    if (is_one_of(dada, "STATE", (const char *const[]){parts == 1 ? "Analytic" : "Nyquist", NULL}))
        refuse(dada, "with this NDIM");
    /* Some writers mark floats with a minus, as FITS does. */
    uint64_t bits = 32;
    if (!tw_field_find(fields, "NBIT") ||
        (strcmp(fields->value, "-32") != 0 && !tw_field_is_count(fields, 1, 64, &bits)))
        return tw_field_refuse(fields, "a number of bits", NULL);
    dada->facts->step_bits = (double)(bits * parts);
    const char *number =
        bits == 8 || bits == 16 || bits == 32 ? dada->maker->numbers[bits / 16] : NULL;
    if (!number) {
        refuse(dada, dada->maker == &plain ? "samples other than 8, 16 or 32 bits"
                                           : "with this INSTRUMENT");
        return TWITE_OK;
    }
    char letter = read_encoding(dada, bits, *(*fields->value == '-' ? "f" : number));
    char name[16];
    snprintf(name, sizeof name, "%c%c%d%s", parts == 2 ? 'c' : 'r', letter, (int)bits,
             read_byte_order(dada, bits));
    if (dada->file->unsupported[0])
        return TWITE_OK;
    recording->dtype = tw_dtype_named(name);
    recording->origins.dtype = letter != *number ? "NBIT, NDIM, ENCODING" : "NBIT, NDIM";
    return TWITE_OK;
}

static twite_status read_inputs(const parser *dada) {
    tw_fields *fields = dada->fields;
    tw_recording *recording = &dada->file->recording;
    uint64_t count = 0;
    if (!recording->origins.streams) {
        if (!tw_field_find(fields, "NPOL") || !tw_field_is_count(fields, 1, 4, &count) ||
            count == 3)
            return tw_field_refuse(fields, "1 or 2", "`pols`");
        if (count > TW_MOST_POLS)
            refuse(dada, "detected powers");
        recording->streams = (size_t)count;
        recording->origins.streams = "NPOL";
    }
    count = 1;
    if (tw_field_find(fields, "NCHAN")) {
        if (!tw_field_is_count(fields, 1, TWITE_SPECTROMETER_MAX_CHANNELS, &count))
            return tw_field_refuse(fields, "a number of channels", NULL);
        recording->origins.coarse_channels = "NCHAN";
    }
    recording->coarse_channels = (size_t)count;
    dada->facts->step_bits *= (double)(recording->streams * recording->coarse_channels);
    return TWITE_OK;
}

/* A beam's header may count the antennas that were added up, and its rate of bytes then shows that
 * they are not apart. */
static bool has_one_antenna(const parser *dada) {
    double microseconds = 0;
    double bytes = 0;
    return !differs(dada, "NANT", 1) || dada->maker != &plain ||
           (tw_field_find(dada->fields, "TSAMP") &&
            tw_field_is_number(dada->fields, 0, 1e9, &microseconds) &&
            tw_field_find(dada->fields, "BYTES_PER_SECOND") &&
            tw_field_is_number(dada->fields, 1, 1e15, &bytes) &&
            fabs(bytes * microseconds / 1e6 * 8 / dada->facts->step_bits - 1) < 0.01);
}

static void refuse_other_axes(const parser *dada) {
    static const char *const detected[] = {"Intensity", "PPQQ", "Coherence", "Stokes", NULL};
    if (is_one_of(dada, "STATE", detected))
        refuse(dada, "detected powers");
    if (!has_one_antenna(dada) && tw_field_find(dada->fields, "NANT"))
        refuse(dada, "several antennas, in an order that no key gives");
    if (differs(dada, "NBEAM", 1))
        refuse(dada, "several beams");
    if (differs(dada, "NBIN", 1))
        refuse(dada, "folded data");
    if (tw_field_find(dada->fields, "WT_NSAMP"))
        refuse(dada, "packets whose scales and weights are in another file");
}

/* The letters of ORDER, slowest first, less those of axes that have one entry. */
static void read_axes(const parser *dada, char axes[TW_NAME_BYTES]) {
    const tw_recording *recording = &dada->file->recording;
    size_t count = 0;
    bool is_unsaid = is_one_of(dada, "ORDER", (const char *const[]){"native", NULL});
    for (const char *letter = is_unsaid ? "" : dada->fields->value; *letter; letter++) {
        char axis = (char)toupper((unsigned char)*letter);
        bool is_single = axis == 'S' || (axis == 'P' && recording->streams == 1) ||
                         (axis == 'F' && recording->coarse_channels == 1);
        if (!is_single && (count == 0 || axes[count - 1] != axis))
            axes[count++] = axis;
    }
    axes[count] = '\0';
}

static void read_order(const parser *dada) {
    static const char *const readable[] = {"",   "P",  "F",   "PF",  "FP", "T",
                                           "TP", "TF", "TPF", "TFP", NULL};
    tw_radio_file *file = dada->file;
    twite_order *order = &dada->facts->layout.order;
    *order = file->reading->order;
    if (*order != TWITE_ORDER_DEFAULT)
        return;
    char axes[TW_NAME_BYTES] = "";
    read_axes(dada, axes);
    if (tw_find_word(readable, axes) < 0)
        refuse(dada, "samples in blocks or heaps");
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

static void take_heaps(const parser *dada) {
    const instrument *maker = dada->maker;
    tw_radio_file *file = dada->file;
    const tw_recording *recording = &file->recording;
    const tw_dtype *dtype = recording->dtype;
    if (differs(dada, "UDP_NSAMP", (double)maker->heap_steps))
        refuse(dada, "with this INSTRUMENT");
    tw_field_find(dada->fields, "INSTRUMENT");
    if (dtype && (dtype->complex_samples == maker->is_real || dtype->bits > 32 ||
                  (maker->swaps_steps && dtype->bits > 8) ||
                  (maker->has_one_channel && recording->coarse_channels > 1) ||
                  recording->streams > (maker->has_one_pol ? 1 : TW_MOST_POLS)))
        refuse(dada, "with this NDIM, NPOL and NCHAN");
    dada->facts->layout = (tw_interleaved){
        .order = maker->order, maker->heap_steps, maker->mingles_pols, maker->swaps_steps};
    if (file->reading->order != TWITE_ORDER_DEFAULT)
        tw_note(file->notes, "`order` has no effect on the heaps of INSTRUMENT %s", maker->name);
}

twite_status tw_dada_read_layout(tw_fields *fields, tw_dada_facts *facts) {
    parser dada = {fields, fields->file, .facts = facts};
    find_instrument(&dada);
    facts->layout.heap_steps = dada.maker->heap_steps;
    TW_TRY(read_dtype(&dada));
    TW_TRY(read_inputs(&dada));
    refuse_other_axes(&dada);
    if (dada.maker == &plain)
        read_order(&dada);
    else
        take_heaps(&dada);
    const tw_dtype *dtype = dada.file->recording.dtype;
    facts->layout.is_one_sided = dtype && dtype->complex_samples && tw_field_find(fields, "DSB") &&
                                 !differs(&dada, "DSB", 0);
    return TWITE_OK;
}
