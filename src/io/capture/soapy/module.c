#include "io/capture/soapy/module.h"

#include <SoapySDR/Device.h>
#include <SoapySDR/Formats.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WAIT_MICROSECONDS = 100000 };

typedef struct radio {
    SoapySDRDevice *device;
    SoapySDRStream *stream;
    char cause[256];
} radio;

static const char *failure(radio *self, const char *action) {
    snprintf(self->cause, sizeof self->cause, "cannot %s: %s", action, SoapySDRDevice_lastError());
    return self->cause;
}

/* The radio's own integers where Twite takes them, and otherwise floats. */
static const char *choose_format(const radio *self, twite_sample_type *type) {
    static const char *const formats[] = {[TWITE_SAMPLE_I8] = SOAPY_SDR_CS8,
                                          [TWITE_SAMPLE_U8] = SOAPY_SDR_CU8,
                                          [TWITE_SAMPLE_I16] = SOAPY_SDR_CS16,
                                          [TWITE_SAMPLE_F32] = SOAPY_SDR_CF32};
    char *native =
        SoapySDRDevice_getNativeStreamFormat(self->device, SOAPY_SDR_RX, 0, &(double){0});
    *type = TWITE_SAMPLE_I8;
    while (*type < TWITE_SAMPLE_F32 && !(native && strcmp(native, formats[*type]) == 0))
        ++*type;
    SoapySDR_free(native);
    return formats[*type];
}

static const char *open_radio(const char *arguments, tw_tuning *tuning, void **opened) {
    radio *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return "out of memory";
    SoapySDRDevice *device = self->device = SoapySDRDevice_makeStrArgs(arguments);
    if (!device)
        return failure(self, "open one of the radios that 'SoapySDRUtil --find' lists");
    if (!isnan(tuning->rate) && SoapySDRDevice_setSampleRate(device, SOAPY_SDR_RX, 0, tuning->rate))
        return failure(self, "set `rate`");
    if (!isnan(tuning->freq) &&
        SoapySDRDevice_setFrequency(device, SOAPY_SDR_RX, 0, tuning->freq, NULL))
        return failure(self, "set `freq`");
    if (!isnan(tuning->gain) && SoapySDRDevice_hasGainMode(device, SOAPY_SDR_RX, 0))
        SoapySDRDevice_setGainMode(device, SOAPY_SDR_RX, 0, false);
    if (!isnan(tuning->gain) && SoapySDRDevice_setGain(device, SOAPY_SDR_RX, 0, tuning->gain))
        return failure(self, "set `rf_gain`");
    tuning->rate = SoapySDRDevice_getSampleRate(device, SOAPY_SDR_RX, 0);
    tuning->freq = SoapySDRDevice_getFrequency(device, SOAPY_SDR_RX, 0);
    self->stream = SoapySDRDevice_setupStream(
        device, SOAPY_SDR_RX, choose_format(self, &tuning->type), &(size_t){0}, 1, NULL);
    if (!self->stream || SoapySDRDevice_activateStream(device, self->stream, 0, 0, 0))
        return failure(self, "start its stream");
    return NULL;
}

static const char *read_radio(void *context, void *samples, size_t most,
                              tw_soapy_reading *reading) {
    radio *self = context;
    int flags = 0;
    long long nanoseconds = 0;
    int count = SoapySDRDevice_readStream(self->device, self->stream, &samples, most, &flags,
                                          &nanoseconds, WAIT_MICROSECONDS);
    *reading = (tw_soapy_reading){count > 0 ? (size_t)count : 0,
                                  count == SOAPY_SDR_OVERFLOW || count == SOAPY_SDR_CORRUPTION,
                                  flags & SOAPY_SDR_HAS_TIME, nanoseconds};
    if (count >= 0 || count == SOAPY_SDR_TIMEOUT || reading->has_overflowed)
        return NULL;
    snprintf(self->cause, sizeof self->cause, "its stream has failed: %s",
             SoapySDR_errToStr(count));
    return self->cause;
}

static void close_radio(void *context) {
    radio *self = context;
    if (self && self->stream) {
        SoapySDRDevice_deactivateStream(self->device, self->stream, 0, 0);
        SoapySDRDevice_closeStream(self->device, self->stream);
    }
    if (self && self->device)
        SoapySDRDevice_unmake(self->device);
    free(self);
}

TWITE_API const tw_soapy_module twite_soapy_module_1 = {open_radio, read_radio, close_radio};
