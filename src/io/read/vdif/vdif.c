/* VDIF: the layout of its samples, and their way into the planes. */
#include <erfa.h>
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/sample_check.h"
#include "io/read/vdif/file.h"

/* The closest ratio to 3.316505 in 16 bits. */
enum { SMALL_LEVEL = 9488, LARGE_LEVEL = 31467 };

/* By log2 of the bits, and whether they are complex. */
static const tw_dtype narrow_dtypes[3][2] = {
    {{"r1", TWITE_SAMPLE_I8, false, 1, 1, TW_CODING_NATIVE, false},
     {"c1", TWITE_SAMPLE_I8, true, 1, 1, TW_CODING_NATIVE, false}},
    {{"r2", TWITE_SAMPLE_I16, false, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE, false},
     {"c2", TWITE_SAMPLE_I16, true, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE, false}},
    {{"r4", TWITE_SAMPLE_I8, false, 4, 1 / 2.95, TW_CODING_NATIVE, false},
     {"c4", TWITE_SAMPLE_I8, true, 4, 1 / 2.95, TW_CODING_NATIVE, false}}};

static twite_status find_model(tw_input_file *input, size_t *offset) {
    TW_TRY(tw_input_peek(input, TW_VDIF_HORIZON_BYTES));
    if (tw_vdif_find_model(input->buffer, input->buffered, offset))
        return TWITE_OK;
    /* There may be no second packet to bear it out. */
    *offset = 0;
    if (input->buffered >= TW_VDIF_HEADER_BYTES &&
        tw_vdif_is_plausible(tw_vdif_header_at(input->buffer)))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: has no valid VDIF frame in its first %d MiB; for raw samples give "
                   "`input_format=raw` and `dtype`",
                   input->name, TW_VDIF_HORIZON_BYTES >> 20);
}

static twite_status read_layout(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    tw_recording *recording = &file->recording;
    bool is_signed = file->reading->is_signed;
    size_t bits = (vdif->model.words[3] >> 26 & 0x1F) + 1;
    bool complex_samples = vdif->model.words[3] >> 31;
    size_t channels = (size_t)1 << (vdif->model.words[2] >> 24 & 0x1F);
    if (!tw_is_power_of_two(bits) || bits > 16)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its headers say %zu bits a sample, not 1, 2, 4, 8 or 16: they are corrupt, "
            "or of a kind that is not supported",
            file->input.name, bits);
    if (channels > TW_MOST_PACKED_INPUTS)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has %zu channels a thread, above the limit of %d", file->input.name,
                       channels, TW_MOST_PACKED_INPUTS);
    char name[16];
    snprintf(name, sizeof name, "%c%c%zu", complex_samples ? 'c' : 'r', is_signed ? 'i' : 'u',
             bits);
    recording->dtype =
        bits < 8 ? &narrow_dtypes[tw_log2(bits)][complex_samples] : tw_dtype_named(name);
    recording->origins.dtype = is_signed ? "frame header, `signed`" : "frame header";
    recording->coarse_channels = channels;
    recording->origins.coarse_channels = "frame header";
    vdif->packed = tw_packed_layout(
        file->isa, recording->dtype,
        (tw_bit_coding){SMALL_LEVEL, LARGE_LEVEL, is_signed, .high_first = false}, channels);
    vdif->packet_bytes = tw_vdif_packet_bytes(vdif->model);
    size_t payload_bits = 8 * (vdif->packet_bytes - tw_vdif_header_bytes(vdif->model));
    if (payload_bits % vdif->packed.step_bits != 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its headers are corrupt: frames of %zu bytes do not hold whole samples "
                       "of %zu channels",
                       file->input.name, vdif->packet_bytes, channels);
    file->packet_steps = vdif->packet_steps = payload_bits / vdif->packed.step_bits;
    return TWITE_OK;
}

/* Seconds are elapsed ones, so leap seconds count. */
static void list_epochs(tw_vdif *vdif) {
    for (int i = 0; i < TW_VDIF_EPOCHS; i++) {
        tw_utc epoch = {0};
        eraCal2jd(2000 + i / 2, i % 2 ? 7 : 1, 1, &(double){0}, &epoch.day);
        vdif->epochs[i] = llround(tw_utc_seconds_between((tw_utc){.day = TW_MJD_OF_2000}, epoch));
    }
}

static twite_status check_samples(tw_radio_file *file, size_t model) {
    const tw_vdif *vdif = file->state;
    const tw_input_file *input = &file->input;
    size_t header_bytes = tw_vdif_header_bytes(vdif->model);
    char *samples = tw_arena_array(&file->arena, TW_CHECKED_BYTES, 1);
    if (!samples)
        return TWITE_ERROR_MEMORY;
    size_t count = 0;
    for (size_t at = model; at + header_bytes < input->buffered && count < TW_CHECKED_BYTES;
         at += vdif->packet_bytes) {
        tw_vdif_header header = tw_vdif_header_at(input->buffer + at);
        size_t bytes = tw_min(vdif->packet_bytes, input->buffered - at) - header_bytes;
        bytes = tw_min(bytes, TW_CHECKED_BYTES - count);
        if (tw_vdif_is_like(header, vdif->model) && !tw_vdif_is_flagged(header)) {
            memcpy(samples + count, input->buffer + at + header_bytes, bytes);
            count += bytes;
        }
    }
    bool is_signed = file->reading->is_signed;
    tw_check_sign(
        file, (tw_numbers){samples, count, file->recording.dtype->bits, .is_offset = !is_signed},
        is_signed ? "leave out `signed`" : "give `signed`");
    return TWITE_OK;
}

static twite_status open_file(tw_radio_file *file) {
    const tw_origins *given = &file->recording.origins;
    if (given->dtype || given->streams)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is VDIF, which takes %s; for raw samples give `input_format=raw`",
                       file->input.name,
                       given->dtype ? "`signed`, not `dtype`" : "`select`, not `pols`");
    tw_vdif *vdif = file->state = tw_arena_array(&file->arena, 1, sizeof *vdif);
    if (!vdif)
        return TWITE_ERROR_MEMORY;
    file->loses_streams = true;
    size_t model = 0;
    TW_TRY(find_model(&file->input, &model));
    vdif->model = tw_vdif_header_at(file->input.buffer + model);
    TW_TRY(read_layout(file));
    list_epochs(vdif);
    TW_TRY(check_samples(file, model));
    /* What the survey cannot support comes first. */
    char wrong_sign[sizeof file->unsupported];
    memcpy(wrong_sign, file->unsupported, sizeof wrong_sign);
    file->unsupported[0] = '\0';
    TW_TRY(tw_vdif_survey(file));
    if (!file->unsupported[0])
        memcpy(file->unsupported, wrong_sign, sizeof wrong_sign);
    return file->live ? TWITE_OK : tw_vdif_start_stream(file);
}

/* In EDV 4, a packet may lack the channels of some of the threads that were merged into it. */
void tw_vdif_unpack(const tw_radio_file *file, const char *packet, size_t first,
                    const tw_plane_part *part) {
    const tw_vdif *vdif = file->state;
    const twite_planes *planes = part->planes;
    tw_packed_unpack(&vdif->packed, packet + tw_vdif_header_bytes(vdif->model), first, part);
    if (vdif->mask_bits == 0)
        return;
    uint64_t mask = tw_vdif_extension_at(packet).details;
    size_t share = file->recording.coarse_channels / vdif->mask_bits;
    for (size_t i = planes->first_channel; i < planes->first_channel + planes->channels; i++) {
        if (!(mask >> i / share & 1))
            planes->lose_channel(planes, part->stream, i, planes->first + part->done, part->count);
    }
}

static twite_status fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_vdif *vdif = file->state;
    int64_t slot = (int64_t)(planes->first / vdif->packet_steps);
    size_t first = (size_t)(planes->first % vdif->packet_steps);
    for (tw_plane_part part = {.planes = planes}; part.done < planes->count; slot++, first = 0) {
        part.count = tw_min(planes->count - part.done, vdif->packet_steps - first);
        for (part.stream = 0; part.stream < file->selected.count; part.stream++) {
            int64_t position = tw_reassembly_packet(&vdif->order, slot, part.stream);
            if (position == TW_NO_PACKET)
                planes->lose(planes, part.stream, planes->first + part.done, part.count);
            else
                tw_vdif_unpack(file,
                               file->input.buffer + ((uint64_t)position - file->input.position),
                               first, &part);
        }
        part.done += part.count;
    }
    return TWITE_OK;
}

static bool recognise(const char *head, size_t bytes) {
    size_t offset = 0;
    return tw_vdif_find_model(head, bytes, &offset);
}

const tw_radio_format tw_vdif_format = {.name = "vdif",
                                        .extensions = (const char *const[]){"vdif", "vdf", NULL},
                                        .recognise = recognise,
                                        .open = open_file,
                                        .next = tw_vdif_next,
                                        .fetch = fetch};
