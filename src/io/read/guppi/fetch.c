/* From the blocks of a GUPPI RAW file to planes. */
#include "core/error.h"
#include "core/integer.h"
#include "io/read/guppi/blocks.h"

/* Small enough to be in L2 still when it is separated, and no less than the widest step. */
enum { READ_BYTES = 128 << 10 };

/* Steps of one run, and where they go. */
typedef struct transfer {
    const tw_radio_file *file;
    const twite_planes *planes;
    uint64_t offset; /* Of the run. */
    size_t first, count;
    char *samples;
    size_t stream, streams; /* The polarisations that a run of one channel gives. */
} transfer;

/* Among the channels of all antennas. */
static size_t channel_place(const tw_radio_file *file, size_t stream, size_t channel) {
    const tw_guppi *guppi = file->state;
    return file->selected.ids[stream] / guppi->pols * file->recording.coarse_channels + channel;
}

static void separate(const transfer *job, const char *steps, size_t count, size_t done) {
    const tw_radio_file *file = job->file;
    const tw_guppi *guppi = file->state;
    const twite_planes *planes = job->planes;
    size_t size = guppi->packed.sample_bytes;
    tw_separation part = {steps,
                          count,
                          guppi->packed.step_bytes,
                          job->streams,
                          job->samples + done * size,
                          guppi->pols,
                          planes->stream_pitch,
                          planes->channel_pitch};
    if (!guppi->time_major) {
        part.steps += file->selected.ids[job->stream] % guppi->pols * size;
        guppi->packed.separate(&part);
        return;
    }
    if (file->reading->select.count == 0 && file->selected.count == guppi->pols) {
        part.steps += planes->first_channel * guppi->pols * size;
        part.inputs = planes->channels * guppi->pols;
        guppi->packed.separate(&part);
        return;
    }
    part.inputs = 1;
    for (size_t stream = 0; stream < file->selected.count; stream++) {
        for (size_t i = 0; i < planes->channels; i++) {
            size_t input = channel_place(file, stream, planes->first_channel + i) * guppi->pols +
                           file->selected.ids[stream] % guppi->pols;
            part.steps = steps + input * size;
            part.planes = job->samples + stream * planes->stream_pitch + i * planes->channel_pitch +
                          done * size;
            guppi->packed.separate(&part);
        }
    }
}

static twite_status run_transfer(const transfer *job) {
    const tw_packed *packed = &((const tw_guppi *)job->file->state)->packed;

    _Alignas(TW_CACHE_LINE) char piece[READ_BYTES];
    _Alignas(TW_CACHE_LINE) char room[TW_PACKED_ROOM_BYTES];
    for (size_t done = 0; done < job->count;) {
        /* The nearest step that starts a byte. */
        size_t lead = 0;
        while ((job->first + done - lead) * packed->step_bits % 8 != 0)
            lead++;
        size_t count = tw_min(job->count - done, (size_t)8 * READ_BYTES / packed->step_bits - lead);
        const char *bytes = NULL;
        TW_TRY(tw_input_view(&job->file->input,
                             job->offset + (job->first + done - lead) * packed->step_bits / 8,
                             tw_divide_up((lead + count) * packed->step_bits, 8), piece, &bytes));
        for (size_t at = 0, part = 0; at < count; at += part) {
            part = tw_min(count - at, packed->piece_steps);
            separate(job, tw_packed_view(packed, bytes, lead + at, part, room), part, done + at);
        }
        done += count;
    }
    return TWITE_OK;
}

/* `block` is a transfer of all channels. */
static twite_status transfer_channels(const transfer *block) {
    const tw_radio_file *file = block->file;
    const tw_guppi *guppi = file->state;
    const twite_planes *planes = block->planes;
    const tw_streams *selected = &file->selected;
    for (transfer job = *block; job.stream < selected->count; job.stream += job.streams) {
        size_t id = selected->ids[job.stream];
        bool pair = guppi->pols == 2 && id % 2 == 0 && job.stream + 1 < selected->count &&
                    selected->ids[job.stream + 1] == id + 1;
        job.streams = pair ? 2 : 1;
        for (size_t i = 0; i < planes->channels; i++) {
            size_t place = channel_place(file, job.stream, planes->first_channel + i);
            job.offset = block->offset + place * guppi->run_bytes;
            job.samples =
                block->samples + job.stream * planes->stream_pitch + i * planes->channel_pitch;
            TW_TRY(run_transfer(&job));
        }
    }
    return TWITE_OK;
}

twite_status tw_guppi_fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_guppi *guppi = file->state;
    /* The blocks of a stretch are a stride apart, or more where the overlap bridges a gap. */
    const tw_guppi_block *block =
        guppi->blocks +
        tw_at_most(guppi->count - 1, (planes->first - guppi->blocks[0].first) / guppi->stride);
    while (block->first > planes->first)
        block--;
    for (size_t done = 0; done < planes->count; block++) {
        size_t first = (size_t)(planes->first + done - block->first);
        transfer job = {file,
                        planes,
                        block->offset,
                        first,
                        tw_at_most(planes->count - done, block->count - first),
                        .samples = planes->samples + done * guppi->packed.sample_bytes};
        TW_TRY(guppi->time_major ? run_transfer(&job) : transfer_channels(&job));
        done += job.count;
    }
    return TWITE_OK;
}
