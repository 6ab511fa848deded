#include "formats/radio/interleaved.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* Small enough to be in L2 still when the spectrometer takes it. */
enum { STREAM_BYTES = 512 << 10 };

static uint64_t lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static size_t heap_bytes(const tw_interleaved_state *state) {
    return tw_max(state->layout.heap_steps * state->step_bytes, 1);
}

static uint64_t bytes_until(const tw_run *run, uint64_t end) {
    return end > run->offset ? end - run->offset : 0;
}

static uint64_t steps_until(const tw_interleaved_state *state, const tw_run *run, uint64_t end) {
    return bytes_until(run, end) / heap_bytes(state) * state->layout.heap_steps;
}

/* The samples stop at `end`, in this run. */
static void measure(tw_radio_file *file, const tw_run *run, uint64_t end) {
    tw_interleaved_state *state = file->state;
    const tw_interleaved *layout = &state->layout;
    uint64_t bytes = bytes_until(run, end);
    const char *cut = bytes % heap_bytes(state) == 0 ? ""
                      : layout->heap_steps > 1       ? "ends inside a heap"
                                                     : "ends inside a sample";
    file->steps = run->first + steps_until(state, run, end);
    if (bytes < layout->promised_bytes && end != layout->promised_bytes) {
        snprintf(state->shortfall, sizeof state->shortfall, "is cut short of its %s",
                 layout->promise);
        file->shortfall = state->shortfall;
        tw_note(file->notes,
                "%s: is shorter than its %s of %" PRIu64 " bytes%s%s; all its %" PRIu64
                " whole samples count",
                file->input.name, layout->promise, layout->promised_bytes, *cut ? ", and " : "",
                cut, file->steps);
    } else if (*cut) {
        tw_note(file->notes, "%s: %s; all its %" PRIu64 " whole samples count", file->input.name,
                cut, file->steps);
    }
}

twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved layout) {
    const tw_recording *recording = &file->recording;
    TW_TRY(tw_radio_select(file));
    tw_interleaved_state *state = tw_arena_array(&file->arena, 1, sizeof *state);
    tw_run *runs = tw_arena_array(&file->arena, layout.run_count, sizeof *runs);
    if (!state || !runs)
        return TWITE_ERROR_MEMORY;
    layout.runs = memcpy(runs, layout.runs, layout.run_count * sizeof *runs);
    layout.heap_steps = tw_max(layout.heap_steps, 1);
    if (recording->pols == 1 || recording->coarse_channels == 1)
        layout.order = TW_ORDER_TPF;
    if (file->input.seekable)
        layout.end = lesser(layout.end, file->input.size);
    *state = (tw_interleaved_state){layout, tw_recording_step_bytes(recording),
                                    .all_streams = file->selected.count == recording->pols,
                                    .run = runs, .first_start = recording->start};
    for (size_t i = 0; i < file->selected.count; i++)
        state->all_streams = state->all_streams && file->selected.ids[i] == i;
    file->state = state;
    tw_run *last = &runs[layout.run_count - 1];
    last->steps = steps_until(state, last, layout.end);
    if (file->input.seekable)
        measure(file, last, layout.end);
    return TWITE_OK;
}

static bool is_plain(const tw_radio_file *file) {
    const tw_interleaved_state *state = file->state;
    const tw_interleaved *layout = &state->layout;
    return state->all_streams && layout->order != TW_ORDER_TFP && layout->heap_steps == 1 &&
           !layout->exchanged && file->recording.dtype->coding == TW_CODING_NATIVE;
}

static twite_status follow_retunes(tw_radio_file *file, uint64_t step, bool *retuned) {
    tw_interleaved_state *state = file->state;
    tw_recording *recording = &file->recording;
    const tw_retune *retunes = state->layout.retunes;
    const tw_retune *latest = NULL;
    while (state->retunes_told < file->retunes && retunes[state->retunes_told].first <= step)
        latest = &retunes[state->retunes_told++];
    *retuned = latest != NULL;
    if (!latest)
        return TWITE_OK;
    recording->centre = latest->centre;
    if (!recording->origins.centre)
        recording->origins.centre = state->layout.retune_origin;
    recording->start = state->first_start;
    if (recording->origins.start && !tw_utc_add(&recording->start, latest->pause))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is retuned outside the years 1858 to 9999; correct its time stamps",
                       file->input.name);
    return TWITE_OK;
}

/* Zeros at a pipe's start are a dropout if noise follows, so that is waited for while they flow. */
static twite_status read_past_zeros(tw_input_file *input) {
    enum { MOST_BYTES = 8 << 20, NOISE_BYTES = 64 << 10 };
    size_t zeros = 0;
    for (size_t before = 0; before < input->buffered && input->buffered < MOST_BYTES;) {
        while (zeros < input->buffered && input->buffer[zeros] == 0)
            zeros++;
        if (zeros < TW_PROBE_BYTES / 4 || input->buffered - zeros >= NOISE_BYTES)
            break;
        before = input->buffered;
        TW_TRY(tw_input_read_some(input, before + STREAM_BYTES));
    }
    return TWITE_OK;
}

/* Shortens the stretch to what has come. */
static twite_status buffer_stretch(tw_radio_file *file, tw_stretch *stretch) {
    const tw_interleaved_state *state = file->state;
    tw_input_file *input = &file->input;
    size_t heap_steps = state->layout.heap_steps;
    TW_TRY(tw_input_read_from(input, stretch->offset, tw_max(STREAM_BYTES, heap_bytes(state))));
    if (stretch->first == 0 && !input->seekable && file->format->fills_with_zeros)
        TW_TRY(read_past_zeros(input));
    size_t held = input->buffered / heap_bytes(state) * heap_steps;
    size_t passed = (size_t)((stretch->first - state->run->first) % heap_steps);
    stretch->buffered = true;
    stretch->samples = input->buffer;
    stretch->count = held ? lesser(held - passed, stretch->count) : 0;
    stretch->ended = input->ended && held == 0;
    if (stretch->ended)
        measure(file, state->run, input->position + input->buffered);
    return TWITE_OK;
}

twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch) {
    tw_interleaved_state *state = file->state;
    const tw_run *last = &state->layout.runs[state->layout.run_count - 1];
    *stretch = (tw_stretch){.first = first};
    TW_TRY(follow_retunes(file, first, &stretch->retuned));
    if (stretch->retuned || most == 0)
        return TWITE_OK;
    while (state->run < last && state->run[1].first <= first)
        state->run++;
    const tw_run *run = state->run;
    uint64_t step = first - run->first;
    if (step >= run->steps) {
        stretch->ended = run == last;
        stretch->lost = run < last;
        stretch->count = run < last ? lesser(most, run[1].first - first) : 0;
        return TWITE_OK;
    }
    stretch->count = lesser(most, run->steps - step);
    stretch->plain = is_plain(file);
    stretch->steps_before = file->input.seekable ? step : 0;
    stretch->steps_after = file->input.seekable ? run->steps - step - stretch->count : 0;
    uint64_t bytes = step / state->layout.heap_steps * heap_bytes(state);
    stretch->offset = run->offset + bytes;
    return tw_radio_must_buffer(file) ? buffer_stretch(file, stretch) : TWITE_OK;
}
