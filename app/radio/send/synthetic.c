#include "app/radio/send/synthetic.h"

static twite_status open_signal(tw_radio_file *file) {
    tw_synthetic_source *self = file->state = file->reading->source_state;
    tw_recording *recording = &file->recording;
    tw_recording_complete(recording);
    self->packed =
        tw_packed_layout(file->isa, recording->dtype, (tw_bit_coding){0}, recording->streams);
    file->steps = self->loops || self->signal.samples == TW_MOST_SYNTHETIC_SAMPLES
                      ? TWITE_UNKNOWN_STEPS
                      : self->signal.samples;
    return tw_synthesis_start(&self->signal, recording);
}

static twite_status next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch) {
    tw_synthetic_source *self = file->state;
    uint64_t block = first / TW_SIGNAL_BLOCK;
    uint64_t blocks = (self->signal.samples + TW_SIGNAL_BLOCK - 1) / TW_SIGNAL_BLOCK;
    if (!self->samples || block != self->block)
        self->samples = tw_synthesize(&self->signal, block % blocks, block, TW_SIGNAL_BLOCK);
    self->block = block;
    *stretch = (tw_stretch){first, tw_lesser(most, TW_SIGNAL_BLOCK - first % TW_SIGNAL_BLOCK),
                            .buffered = true};
    return TWITE_OK;
}

static twite_status fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_synthetic_source *self = file->state;
    for (size_t stream = 0; stream < file->selected.count; stream++)
        tw_packed_unpack(
            &self->packed, self->samples, (size_t)(planes->first % TW_SIGNAL_BLOCK),
            &(tw_plane_part){planes, stream, 0, planes->count, file->selected.ids[stream]});
    return TWITE_OK;
}

const tw_radio_format tw_synthetic_format = {
    .name = "synthetic", .open = open_signal, .next = next, .fetch = fetch, .gapless = true};
