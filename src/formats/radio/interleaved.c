#include "formats/radio/interleaved.h"

#include <inttypes.h>

#include "core/error.h"
#include "core/integer.h"
#include "spectrometer/separate.h"

/* Small enough to be in L2 still when the spectrometer takes it. */
enum { STREAM_BYTES = 512 << 10, PIECE_BYTES = 128 << 10 };

static void note_cut(tw_radio_file *file, uint64_t file_bytes) {
    const tw_interleaved *run = file->state;
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    uint64_t bytes = file_bytes > run->offset ? file_bytes - run->offset : 0;
    bool cut_sample = bytes % step_bytes != 0;
    file->steps = bytes / step_bytes;
    if (bytes < run->promised_bytes && file_bytes != run->promised_bytes) {
        file->shortfall = "is cut short of its FILE_SIZE";
        tw_note(file->notes,
                "%s: is shorter than its FILE_SIZE of %" PRIu64 " bytes%s; all its %" PRIu64
                " whole samples count",
                file->input.name, run->promised_bytes,
                cut_sample ? ", and ends inside a sample" : "", file->steps);
    } else if (cut_sample) {
        tw_note(file->notes, "%s: ends inside a sample; all its %" PRIu64 " whole samples count",
                file->input.name, file->steps);
    }
}

twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved run) {
    tw_interleaved *kept = tw_arena_array(&file->arena, 1, sizeof run);
    if (!kept)
        return TWITE_ERROR_MEMORY;
    *kept = run;
    file->state = kept;
    if (file->input.seekable)
        note_cut(file, file->input.size);
    return TWITE_OK;
}

static bool is_plain(const tw_radio_file *file) {
    return file->reading->select.count == 0;
}

twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch) {
    const tw_interleaved *run = file->state;
    tw_input_file *input = &file->input;
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    *stretch = (tw_stretch){first, .ended = first >= file->steps, .plain = is_plain(file),
                            .offset = run->offset + first * step_bytes};
    if (stretch->ended)
        return TWITE_OK;
    stretch->count = most < file->steps - first ? most : file->steps - first;
    if (!tw_radio_must_buffer(file))
        return TWITE_OK;
    TW_TRY(tw_input_read_from(input, stretch->offset, tw_max(STREAM_BYTES, step_bytes)));
    stretch->buffered = true;
    stretch->samples = input->buffer;
    stretch->count = tw_at_most(input->buffered / step_bytes, stretch->count);
    stretch->ended = input->ended && input->buffered < step_bytes;
    if (stretch->ended)
        note_cut(file, input->position + input->buffered);
    return TWITE_OK;
}

twite_status tw_interleaved_fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_interleaved *run = file->state;
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    size_t size = step_bytes / file->recording.pols;
    uint64_t offset = run->offset + planes->first * step_bytes;
    if (size == step_bytes)
        return tw_input_read_at(&file->input, offset, planes->count * size, planes->samples);
    tw_separate_fn *separate = tw_separate_kernels_for(file->isa)->separate[tw_log2(size)];
    char piece[PIECE_BYTES];
    for (size_t done = 0; done < planes->count;) {
        size_t count = tw_min(planes->count - done, sizeof piece / step_bytes);
        const char *steps = NULL;
        TW_TRY(tw_input_view(&file->input, offset + done * step_bytes, count * step_bytes, piece,
                             &steps));
        size_t parts = is_plain(file) ? 1 : file->selected.count;
        for (size_t i = 0; i < parts; i++)
            separate(&(tw_separation){steps + file->selected.ids[i] * size, count, step_bytes,
                                      file->selected.count / parts,
                                      planes->samples + i * planes->stream_pitch + done * size, 1,
                                      0, planes->stream_pitch});
        done += count;
    }
    return TWITE_OK;
}
