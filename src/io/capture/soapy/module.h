/* What libtwite-soapy.so offers. It alone links SoapySDR, and it calls nothing of Twite's. */
#ifndef TW_IO_CAPTURE_SOAPY_MODULE_H
#define TW_IO_CAPTURE_SOAPY_MODULE_H

#include <stdbool.h>
#include <stddef.h>

#include "twite/stream.h"

/* NaN leaves a setting as the radio has it. */
typedef struct tw_tuning {
    double rate, freq;
    double gain;            /* In dB. */
    twite_sample_type type; /* Of each part of its complex samples. The radio chooses it. */
} tw_tuning;

typedef struct tw_soapy_reading {
    size_t samples;
    bool has_overflowed; /* Samples were lost before the next ones. */
    bool has_time;
    long long nanoseconds; /* Of the first sample, by the radio's clock. */
} tw_soapy_reading;

/* The calls return NULL, or the cause of their failure. */
typedef struct tw_soapy_module {
    /* Makes `*tuning` what the radio does. `*radio` must be closed even on failure. */
    const char *(*open)(const char *arguments, tw_tuning *tuning, void **radio);
    /* Waits for up to a tenth of a second. */
    const char *(*read)(void *radio, void *samples, size_t most, tw_soapy_reading *reading);
    void (*close)(void *radio);
} tw_soapy_module;

#define TW_SOAPY_ENTRY "twite_soapy_module_1"

#endif
