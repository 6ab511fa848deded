#include "app/radio/send/packer.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"
#include "io/read/live/spead.h"
#include "io/read/vdif/file.h"
#include "unpack/shape.h"

enum {
    USUAL_PAYLOAD = 8192,
    SPEAD_POINTERS = 8,
    SPEAD_ADDRESS_BITS = 48,
    HIGHEST_RATE_FIELD = 0x7FFFFF
};

static twite_status refuse(const tw_packer *self, const char *reason) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s", self->reader->name, reason);
}

static bool is_vdif(const tw_reader *reader) {
    return reader->file.format == &tw_vdif_format;
}

/* Packets start on whole seconds, so their length has to divide the rate. */
static twite_status choose_vdif_length(tw_packer *self, size_t step_bits) {
    double rate = self->recording.rate;
    for (size_t bytes = self->most_payload / 8 * 8; bytes > 0 && rate == floor(rate); bytes -= 8) {
        self->steps = 8 * bytes / step_bits;
        if (8 * bytes % step_bits == 0 && fmod(rate, (double)self->steps) == 0) {
            self->slot_rate = (uint64_t)rate / self->steps;
            self->bytes = self->header_bytes + bytes;
            if (self->slot_rate <= (uint64_t)1 << TW_VDIF_NUMBER_BITS)
                return TWITE_OK;
        }
    }
    return refuse(self,
                  self->recording.coarse_channels > 1
                      ? "no VDIF packet of that size fits a whole number of times into a second; "
                        "give another --rate or --packet-bytes"
                      : "no VDIF packet of that size fits a whole number of times into a second; "
                        "give --output-format counted, or another --rate or --packet-bytes");
}

static twite_status date_vdif(tw_packer *self) {
    const tw_recording *recording = &self->recording;
    tw_utc start = recording->origins.start ? recording->start : tw_utc_now();
    tw_utc whole = {.day = TW_MJD_OF_2000};
    double seconds = floor(tw_utc_seconds_between(whole, start));
    if (seconds < 0 || seconds >= 0x1p30)
        return refuse(self, "its start is outside the years that VDIF is sent for, 2000 to 2033; "
                            "give --start");
    /* In two steps, since one double cannot hold the years to a sample. */
    tw_utc_add(&whole, seconds);
    double steps = recording->origins.start && !recording->starts_now
                       ? round(tw_utc_seconds_between(whole, start) * recording->rate)
                       : 0;
    double slots = ceil(steps / (double)self->steps);
    self->unsent_steps = (uint64_t)(slots * (double)self->steps - steps);
    self->first_slot = (uint64_t)((int64_t)seconds * (int64_t)self->slot_rate + (int64_t)slots);
    return TWITE_OK;
}

static twite_status plan_vdif(tw_packer *self, tw_notes *notes) {
    const tw_dtype *dtype = self->recording.dtype;
    size_t channels = self->recording.coarse_channels;
    bool is_narrow = dtype->bits < 8 && is_vdif(self->reader);
    size_t own_bits = is_narrow ? dtype->bits : 8 * tw_number_bytes(dtype->type);
    if (dtype->type == TWITE_SAMPLE_F32 || (dtype->scale != 1 && !is_narrow))
        return refuse(self, "VDIF cannot hold its samples; give --output-format counted");
    if (!tw_is_power_of_two(channels))
        return refuse(self, "VDIF takes only a power of two of coarse channels");
    bool is_signed_byte = own_bits == 8 && dtype->type == TWITE_SAMPLE_I8;
    self->bits = self->bits ? self->bits : is_signed_byte ? 16 : own_bits;
    if (self->bits != own_bits && !(is_signed_byte && self->bits == 16))
        return refuse(self, "VDIF keeps the samples' own depth; leave out --bits");
    if (is_signed_byte && self->bits == 8)
        tw_note(notes, "8-bit VDIF has no level at zero, so every value rises by a half, which "
                       "shows at 0 Hz; leave out --bits to keep them");
    self->header_bytes = TW_VDIF_HEADER_BYTES;
    self->slot_packets = self->recording.streams;
    TW_TRY(choose_vdif_length(self, channels * self->bits << dtype->complex_samples));
    return date_vdif(self);
}

static twite_status plan_spead(tw_packer *self) {
    const tw_dtype *dtype = self->recording.dtype;
    if (dtype->complex_samples || dtype->scale != 1 ||
        (dtype->type != TWITE_SAMPLE_I8 && dtype->type != TWITE_SAMPLE_I16))
        return refuse(self, "a digitiser's heaps hold real, signed integers; give --output-format "
                            "counted or vdif");
    self->bits = self->bits ? self->bits : dtype->bits <= 10 ? 10 : dtype->bits;
    if (self->bits < 2 || (self->bits > 10 && self->bits != 12 && self->bits != 16))
        return refuse(self, "a digitiser's heaps take --bits from 2 to 10, 12 or 16");
    self->steps = tw_min(TW_SPEAD_HEAP_STEPS, tw_max(self->most_payload / self->bits, 1) * 8);
    self->header_bytes = (1 + SPEAD_POINTERS) * TW_SPEAD_WORD_BYTES;
    self->bytes = self->header_bytes + self->steps * self->bits / 8;
    self->slot_packets = self->recording.streams;
    return TWITE_OK;
}

static twite_status plan_counted(tw_packer *self) {
    size_t step_bytes = self->sample_bytes * self->recording.streams;
    if (self->recording.dtype->scale != 1 || self->bits)
        return refuse(self, "counted packets keep whole bytes as they are; leave out --bits, and "
                            "send narrower samples as VDIF");
    self->steps = tw_max(self->most_payload / step_bytes, 1);
    self->header_bytes = sizeof(uint64_t);
    self->bytes = self->header_bytes + self->steps * step_bytes;
    self->slot_packets = 1;
    return TWITE_OK;
}

/* The field of EDV 1: the bandwidth in kHz or, with its top bit, in MHz. 0 if it does not fit. */
static uint32_t vdif_rate_field(const tw_recording *recording) {
    double kilohertz = recording->rate / (recording->dtype->complex_samples ? 1e3 : 2e3);
    bool is_large = kilohertz > HIGHEST_RATE_FIELD;
    double field = is_large ? kilohertz / 1e3 : kilohertz;
    return field == floor(field) ? (uint32_t)field | (uint32_t)is_large << 23 : 0;
}

static void note_flags(const tw_packer *self, tw_notes *notes) {
    const tw_recording *recording = &self->recording;
    char *flags = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&flags, &bytes);
    if (!stream)
        return;
    if (self->format == TW_WIRE_COUNTED)
        fprintf(stream, " --input-format counted --dtype %s%s",
                tw_dtype_of(recording->dtype->type, recording->dtype->complex_samples)->name,
                recording->streams > 1 ? " --pols 2" : "");
    if (self->format == TW_WIRE_SPEAD && self->steps != TW_SPEAD_HEAP_STEPS)
        fprintf(stream, " --dtype ri%zu%s", self->bits, self->bits == 16 ? "_be" : "");
    if (self->format != TW_WIRE_VDIF || vdif_rate_field(recording) == 0)
        fprintf(stream, " --rate %.15g", recording->rate);
    if (recording->origins.centre)
        fprintf(stream, " --freq %.15g", recording->centre);
    if (recording->lower_sideband)
        fputs(" --sideband lower", stream);
    if (fclose(stream) == 0 && bytes > 0)
        tw_note(notes, "the packets do not say all; give the receiver%s", flags);
    free(flags);
}

twite_status tw_packer_plan(tw_packer *self, const tw_reader *reader, tw_notes *notes) {
    const tw_recording *recording = &reader->recording;
    self->reader = reader;
    self->recording = *recording;
    self->sample_bytes = tw_number_bytes(recording->dtype->type)
                         << recording->dtype->complex_samples;
    /* A VDIF file then ends with a whole packet. */
    uint64_t own_payload =
        reader->file.packet_steps * recording->coarse_channels * recording->dtype->bits / 8
        << recording->dtype->complex_samples;
    if (self->most_payload == 0)
        self->most_payload =
            self->format == TW_WIRE_VDIF && is_vdif(reader) && own_payload <= USUAL_PAYLOAD
                ? (size_t)own_payload
                : USUAL_PAYLOAD;
    if (!recording->origins.rate)
        return refuse(self, "its sample rate is unknown; give --rate");
    if (self->format != TW_WIRE_VDIF &&
        (recording->streams > TW_MOST_POLS || recording->coarse_channels > 1))
        return refuse(self, "only VDIF takes coarse channels, or more than two streams");
    TW_TRY(self->format == TW_WIRE_VDIF    ? plan_vdif(self, notes)
           : self->format == TW_WIRE_SPEAD ? plan_spead(self)
                                           : plan_counted(self));
    note_flags(self, notes);
    return TWITE_OK;
}

static int number_at(twite_sample_type type, const char *numbers, size_t index) {
    int16_t word = 0;
    if (type != TWITE_SAMPLE_I16)
        return type == TWITE_SAMPLE_U8 ? (uint8_t)numbers[index] - 128
                                       : (int)(int8_t)numbers[index];
    memcpy(&word, numbers + index * sizeof word, sizeof word);
    return word;
}

/* In offset binary. */
static unsigned vdif_code(const tw_packer *self, int value) {
    if (self->bits == 1)
        return value > 0;
    if (self->bits > 2)
        return (unsigned)(value + (1 << (self->bits - 1)));
    double level = value * self->recording.dtype->scale;
    return (unsigned)((level > -2) + (level > 0) + (level > 2));
}

static void pack_vdif_samples(const tw_packer *self, const char *restrict plane, size_t pitch,
                              char *restrict payload) {
    const tw_dtype *dtype = self->recording.dtype;
    size_t channels = self->recording.coarse_channels;
    size_t parts = dtype->complex_samples ? 2 : 1;
    if (channels == 1 && self->bits == 8) {
        char flip = dtype->type == TWITE_SAMPLE_I8 ? (char)INT8_MIN : 0;
        for (size_t i = 0, count = self->steps * parts; i < count; i++)
            payload[i] = (char)(plane[i] ^ flip);
        return;
    }
    if (channels == 1 && self->bits == 16 && dtype->type == TWITE_SAMPLE_I8) {
        for (size_t i = 0, count = self->steps * parts; i < count; i++) {
            uint16_t code = (uint16_t)((int8_t)plane[i] - INT16_MIN);
            memcpy(payload + i * sizeof code, &code, sizeof code);
        }
        return;
    }
    uint64_t word = 0;
    size_t filled = 0;
    for (size_t step = 0; step < self->steps; step++) {
        for (size_t i = 0; i < channels * parts; i++) {
            int value = number_at(dtype->type, plane + i / parts * pitch, step * parts + i % parts);
            word |= (uint64_t)vdif_code(self, value) << filled;
            if ((filled += self->bits) < 64)
                continue;
            payload = mempcpy(payload, &word, sizeof word);
            word = filled = 0;
        }
    }
}

static void pack_vdif_header(const tw_packer *self, uint64_t slot, size_t stream, char *packet) {
    const tw_recording *recording = &self->recording;
    uint32_t rate = vdif_rate_field(recording);
    slot += self->first_slot;
    const uint32_t words[] = {(uint32_t)(slot / self->slot_rate),
                              (uint32_t)(slot % self->slot_rate),
                              tw_log2(recording->coarse_channels) << 24 | (uint32_t)self->bytes / 8,
                              (uint32_t)recording->dtype->complex_samples << 31 |
                                  (uint32_t)(self->bits - 1) << 26 |
                                  (uint32_t)self->reader->streams.ids[stream] << 16,
                              rate ? 1 << 24 | rate : 0,
                              rate ? 0xACABFEED : 0,
                              0,
                              0};
    memcpy(packet, words, sizeof words);
}

static uint64_t immediate(uint64_t id, uint64_t value) {
    return (uint64_t)1 << 63 | id << SPEAD_ADDRESS_BITS |
           (value & (((uint64_t)1 << SPEAD_ADDRESS_BITS) - 1));
}

static void pack_spead(tw_packer *self, uint64_t slot, size_t stream, const char *plane,
                       char *packet) {
    size_t payload = self->bytes - self->header_bytes;
    const uint64_t words[] = {
        (uint64_t)TW_SPEAD_MAGIC << 48 | (uint64_t)0x0206 << 32 | SPEAD_POINTERS,
        immediate(TW_SPEAD_HEAP_COUNTER, 2 * (slot * self->slot_packets + stream + 1)),
        immediate(TW_SPEAD_HEAP_SIZE, payload),
        immediate(TW_SPEAD_HEAP_OFFSET, 0),
        immediate(TW_SPEAD_PAYLOAD_BYTES, payload),
        immediate(TW_SPEAD_TIMESTAMP, slot * self->steps),
        immediate(TW_SPEAD_DIGITISER, stream),
        immediate(TW_SPEAD_STATUS, 0),
        (uint64_t)TW_SPEAD_SAMPLES << SPEAD_ADDRESS_BITS};
    for (size_t i = 0; i < TW_COUNT(words); i++)
        packet = mempcpy(packet, &(uint64_t){htobe64(words[i])}, sizeof(uint64_t));
    int highest = (1 << (self->bits - 1)) - 1;
    uint32_t waiting = 0;
    size_t filled = 0;
    for (size_t i = 0; i < self->steps; i++) {
        int value = number_at(self->recording.dtype->type, plane, i);
        int held = value > highest ? highest : value < -highest - 1 ? -highest - 1 : value;
        self->clipped += held != value;
        waiting = waiting << self->bits | ((uint32_t)held & (uint32_t)(2 * highest + 1));
        for (filled += self->bits; filled >= 8; filled -= 8)
            *packet++ = (char)(waiting >> (filled - 8));
    }
}

static void pack_counted(const tw_packer *self, uint64_t slot, const char *plane, size_t pitch,
                         char *packet) {
    size_t size = self->sample_bytes;
    size_t streams = self->recording.streams;
    packet = mempcpy(packet, &(uint64_t){htobe64(slot)}, sizeof slot);
    if (streams == 1)
        memcpy(packet, plane, self->steps * size);
    for (size_t i = 0; streams > 1 && i < self->steps * streams; i++)
        memcpy(packet + i * size, plane + i % streams * pitch + i / streams * size, size);
}

void tw_pack(tw_packer *self, uint64_t slot, size_t index, const twite_planes *planes,
             size_t offset, char *packet) {
    const char *plane =
        planes->samples + index * planes->stream_pitch + offset * self->sample_bytes;
    if (self->format == TW_WIRE_COUNTED) {
        pack_counted(self, slot, plane, planes->stream_pitch, packet);
    } else if (self->format == TW_WIRE_SPEAD) {
        pack_spead(self, slot, index, plane, packet);
    } else {
        pack_vdif_header(self, slot, index, packet);
        pack_vdif_samples(self, plane, planes->channel_pitch, packet + self->header_bytes);
    }
}
