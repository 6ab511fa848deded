#include "io/read/wav/chunks.h"

#include <inttypes.h>

#include "core/error.h"

static bool has_a_name(tw_wav_chunk chunk) {
    bool is_text = true;
    for (size_t i = 0; i < sizeof chunk.id; i++)
        is_text = is_text && chunk.id[i] >= ' ' && chunk.id[i] <= '~';
    return is_text;
}

static twite_status give_data(const tw_radio_file *file, tw_interleaved *layout, uint64_t offset,
                              uint64_t bytes, tw_step_run *run) {
    tw_wav_walk *self = layout->finder_state;
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    if (self->data_chunks++ > 0 && layout->promised_bytes % step_bytes != 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its data chunk before byte %" PRIu64
                       " ends inside a sample; copy it again",
                       file->input.name, offset);
    *run = (tw_step_run){run->first + run->steps, bytes / step_bytes, offset};
    self->next_chunk = offset + bytes + bytes % 2;
    layout->promised_from = offset;
    layout->promised_bytes = bytes;
    return TWITE_OK;
}

/* A size may date from before the recorder was stopped. The samples then go on to the end. */
static void give_rest(const tw_radio_file *file, tw_step_run *run) {
    tw_radio_note(file, "has more bytes than its header says, which count as samples");
    *run = (tw_step_run){run->first + run->steps, TWITE_UNKNOWN_STEPS,
                         run->offset + run->steps * tw_recording_step_bytes(&file->recording)};
}

/* What is no chunk does no harm after the last samples, unless the file's size shows a slip. */
static twite_status judge_junk(const tw_radio_file *file, const tw_wav_walk *self,
                               tw_wav_chunk junk) {
    const tw_input_file *input = &file->input;
    bool is_padding = tw_wav_chunk_is(junk, "\0\0\0") && junk.bytes == 0;
    bool has_slipped = input->seekable && !is_padding && self->next_chunk < self->riff_end &&
                       input->size != self->riff_end && input->size != self->riff_end + 1;
    if (self->data_chunks == 1 && !has_slipped)
        return TWITE_OK;
    if (self->next_chunk >= self->riff_end &&
        tw_input_known_end(input) - self->next_chunk < TW_PROBE_BYTES && input->seekable)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: has no chunk at byte %" PRIu64
                   ", so bytes were lost or added before it; copy it again",
                   input->name, self->next_chunk);
}

twite_status tw_wav_find_run(tw_radio_file *file, tw_interleaved *layout, tw_step_run *run,
                             tw_arrival *found) {
    tw_wav_walk *self = layout->finder_state;
    tw_input_file *input = &file->input;
    *found = TW_HERE;
    if (self->data_chunks == 0)
        return give_data(file, layout, run->offset, self->first_bytes, run);
    for (;;) {
        tw_wav_chunk chunk = {0};
        uint64_t body = self->next_chunk + sizeof chunk;
        /* A pipe need not keep the chunks that it passes over. */
        if (!input->seekable && self->next_chunk > tw_input_known_end(input) + 1)
            TW_TRY(tw_input_read_from(input, self->next_chunk, TW_PROBE_BYTES));
        *found = input->ended ? TW_ABSENT : TW_AWAITED;
        if (input->seekable || self->next_chunk <= tw_input_known_end(input) + 1)
            TW_TRY(tw_input_reach(input, body, false, found));
        if (*found == TW_HERE)
            TW_TRY(tw_input_read_at(input, self->next_chunk, sizeof chunk, &chunk));
        if (tw_wav_chunk_is(chunk, "data"))
            return give_data(file, layout, body, chunk.bytes, run);
        if (tw_wav_chunk_is(chunk, "RIFF") || tw_wav_chunk_is(chunk, "RF64"))
            return TW_FAIL(TWITE_ERROR_DATA,
                           "%s: holds a second WAV file from byte %" PRIu64
                           "; give the two as separate files",
                           input->name, self->next_chunk);
        if (*found != TW_AWAITED && self->data_chunks == 1 && !self->has_sequel &&
            tw_input_known_end(input) > self->next_chunk) {
            *found = TW_HERE;
            give_rest(file, run);
            return TWITE_OK;
        }
        if (*found != TW_HERE)
            return TWITE_OK;
        if (!has_a_name(chunk) || (self->data_chunks > 1 && body + chunk.bytes > self->riff_end)) {
            *found = TW_ABSENT;
            return judge_junk(file, self, chunk);
        }
        self->next_chunk = body + chunk.bytes + chunk.bytes % 2;
    }
}
