/* Any radio that SoapySDR has a driver for. */
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/module.h"
#include "io/capture/radios.h"

/* More lost samples than this are a clock that was set, and start a new time axis. */
static const double most_lost = 0x1p50;

typedef struct receiver {
    const char *name;
    const tw_soapy_module *module;
    void *radio;
    double rate;
    tw_soapy_reading latest; /* That had samples, */
    double latest_clock;     /* and when it came. */
    bool has_overflowed;     /* Since then. */
    tw_block_cutter cutter;
    _Alignas(TW_CACHE_LINE) char samples[TW_MOST_MESSAGE_BYTES];
} receiver;

/* The samples between the latest reading and this one. The radio's clock tells them exactly.
 * Without it, the computer's has to do. */
static double count_lost(const receiver *self, const tw_soapy_reading *reading, double clock) {
    if (self->latest.samples == 0)
        return 0;
    if (!reading->has_time || !self->latest.has_time)
        return self->has_overflowed ? fmax(round((clock - self->latest_clock) * self->rate) -
                                               (double)reading->samples,
                                           1)
                                    : 0;
    long double seconds = 1e-9L * ((long double)reading->nanoseconds - self->latest.nanoseconds);
    double lost = round((double)seconds * self->rate) - (double)self->latest.samples;
    if (self->has_overflowed)
        return fmax(lost, 1);
    /* Some drivers' times jitter. */
    return lost >= TW_BLOCK_STEPS ? lost : 0;
}

static twite_status receive(void *context, char *room, size_t room_bytes, size_t *used) {
    (void)room_bytes;
    receiver *self = context;
    size_t sample_bytes = self->cutter.sample_bytes;
    tw_soapy_reading reading;
    *used = 0;
    const char *cause = self->module->read(self->radio, self->samples,
                                           sizeof self->samples / sample_bytes, &reading);
    if (cause)
        return TW_FAIL(TWITE_ERROR_IO, "%s: %s", self->name, cause);
    self->has_overflowed |= reading.has_overflowed;
    if (reading.samples == 0)
        return TWITE_OK;
    double clock = tw_clock();
    double lost = count_lost(self, &reading, clock);
    if (lost > 0)
        tw_lose_samples(&self->cutter, (uint64_t)fmin(lost, most_lost));
    self->latest = reading;
    self->latest_clock = clock;
    self->has_overflowed = false;
    *used = tw_cut_blocks(&self->cutter, self->samples, reading.samples * sample_bytes, room);
    return TWITE_OK;
}

static void close_receiver(void *context) {
    receiver *self = context;
    self->module->close(self->radio);
    free(self);
}

twite_status tw_soapy_open(const char *name, const char *address, tw_tuning *tuning,
                           tw_transport *transport) {
    static const size_t sample_bytes[] = {[TWITE_SAMPLE_I8] = 2,
                                          [TWITE_SAMPLE_U8] = 2,
                                          [TWITE_SAMPLE_I16] = 4,
                                          [TWITE_SAMPLE_F32] = 8};
    void *module = NULL;
    TW_TRY(tw_load_module("soapy", "soapy", TW_SOAPY_ENTRY, &module));
    if (!module)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "libtwite-soapy.so is of another version of Twite; build it again");
    receiver *self = aligned_alloc(_Alignof(receiver), sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    *self = (receiver){name, module, .radio = NULL};
    const char *cause = self->module->open(address, tuning, &self->radio);
    if (cause) {
        tw_set_message("%s: %s", name, cause);
        close_receiver(self);
        return TWITE_ERROR_IO;
    }
    self->rate = tuning->rate;
    self->cutter.sample_bytes = sample_bytes[tuning->type];
    *transport = (tw_transport){receive, close_receiver, .context = self};
    return TWITE_OK;
}
