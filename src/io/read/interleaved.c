#include "io/read/interleaved.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/dropouts.h"
#include "io/read/sample_check.h"

/* Small enough to be in L2 still when the spectrometer takes it. */
enum { STREAM_BYTES = 512 << 10 };

static size_t heap_bytes(const tw_interleaved_state *state) {
    return tw_max(state->layout.heap_steps * state->step_bytes, 1);
}

static uint64_t bytes_until(const tw_step_run *run, uint64_t end) {
    return end > run->offset ? end - run->offset : 0;
}

static uint64_t steps_until(const tw_interleaved_state *state, const tw_step_run *run,
                            uint64_t end) {
    return bytes_until(run, end) / heap_bytes(state) * state->layout.heap_steps;
}

/* The offset after the run's last heap, or TW_END_OF_FILE. */
static uint64_t end_of(const tw_interleaved_state *state, const tw_step_run *run) {
    return run->steps == TWITE_UNKNOWN_STEPS
               ? TW_END_OF_FILE
               : run->offset + run->steps / state->layout.heap_steps * heap_bytes(state);
}

static bool has_known_size(const tw_input_file *input) {
    return input->seekable || input->decoder.read;
}

/* The samples stop at `end`, in the latest run. */
static void measure(tw_radio_file *file, const tw_interleaved_state *state, uint64_t end) {
    const tw_interleaved *layout = &state->layout;
    const char *cut = bytes_until(&state->run, end) % heap_bytes(state) == 0 ? ""
                      : layout->heap_steps > 1                               ? "ends inside a heap"
                                               : "ends inside a sample";
    file->steps = state->run.first + steps_until(state, &state->run, end);
    if (end < layout->promised_from + layout->promised_bytes && layout->promised_bytes > 0 &&
        end != layout->promised_bytes) {
        file->broken_promise = layout->promise;
        tw_radio_note(file,
                      "is shorter than its %s of %" PRIu64 " bytes%s%s; all its %" PRIu64
                      " whole samples count",
                      layout->promise, layout->promised_bytes, *cut ? ", and " : "", cut,
                      file->steps);
    } else if (*cut) {
        tw_radio_note(file, "%s; all its %" PRIu64 " whole samples count", cut, file->steps);
    }
}

/* Moves on to the next run, unless that is awaited or there is none. */
static twite_status take_run(tw_radio_file *file, tw_interleaved_state *state, tw_arrival *found) {
    tw_interleaved *layout = &state->layout;
    tw_input_file *input = &file->input;
    *found = state->has_last_run ? TW_ABSENT : TW_HERE;
    if (*found == TW_HERE && layout->find_run && !input->seekable) {
        uint64_t end = end_of(state, &state->run);
        if (tw_input_known_end(input) < end)
            TW_TRY(tw_input_read_from(input, end, STREAM_BYTES));
        else if (end > input->position + STREAM_BYTES / 2)
            tw_input_consume(input, (size_t)(end - input->position));
        *found = tw_input_known_end(input) >= end ? TW_HERE : input->ended ? TW_ABSENT : TW_AWAITED;
    }
    if (*found != TW_HERE)
        return TWITE_OK;
    if (layout->find_run) {
        TW_TRY(layout->find_run(file, layout, &state->run, found));
    } else {
        state->run = layout->runs[state->runs_taken++];
        state->run.steps =
            state->runs_taken < layout->run_count ? state->run.steps : TWITE_UNKNOWN_STEPS;
    }
    state->has_last_run = *found == TW_ABSENT || end_of(state, &state->run) > layout->end ||
                          state->run.steps == TWITE_UNKNOWN_STEPS;
    if (*found == TW_ABSENT || (state->has_last_run && has_known_size(input)))
        measure(file, state, tw_lesser(end_of(state, &state->run), layout->end));
    if (state->has_last_run && layout->end != TW_END_OF_FILE)
        state->run.steps =
            tw_lesser(state->run.steps, steps_until(state, &state->run, layout->end));
    return TWITE_OK;
}

static twite_status check_samples(tw_radio_file *file, const tw_interleaved_state *state) {
    char room[TW_CHECKED_BYTES];
    tw_numbers numbers = {0};
    TW_TRY(tw_view_telling_bytes(&file->input, state->run.offset, end_of(state, &state->run), room,
                                 &numbers));
    tw_check_dtype(file, numbers.bytes, numbers.count);
    return TWITE_OK;
}

static twite_status copy_finder_state(tw_radio_file *file, tw_interleaved *layout) {
    void *copy = tw_arena_array(&file->arena, 1, tw_max(layout->finder_bytes, 1));
    if (!copy)
        return TWITE_ERROR_MEMORY;
    layout->finder_state =
        layout->finder_state ? memcpy(copy, layout->finder_state, layout->finder_bytes) : NULL;
    return TWITE_OK;
}

/* Goes through a copy of the state, for the length and for whatever must be refused. */
static twite_status survey(tw_radio_file *file, tw_interleaved_state state) {
    TW_TRY(copy_finder_state(file, &state.layout));
    bool must_check = file->input.seekable;
    for (tw_arrival found = TW_HERE; found == TW_HERE;) {
        TW_TRY(take_run(file, &state, &found));
        if (must_check && state.run.steps > 0)
            TW_TRY(check_samples(file, &state));
        must_check = must_check && state.run.steps == 0;
    }
    return TWITE_OK;
}

twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved layout) {
    const tw_recording *recording = &file->recording;
    TW_TRY(tw_radio_select(file));
    tw_interleaved_state *state = tw_arena_array(&file->arena, 1, sizeof *state);
    tw_step_run *runs = tw_arena_array(&file->arena, layout.run_count, sizeof *runs);
    if (!state || !runs)
        return TWITE_ERROR_MEMORY;
    TW_TRY(copy_finder_state(file, &layout));
    layout.runs = memcpy(runs, layout.runs, layout.run_count * sizeof *runs);
    layout.heap_steps = tw_max(layout.heap_steps, 1);
    if (!layout.mingles_streams && (recording->streams == 1 || recording->coarse_channels == 1))
        layout.order = TWITE_ORDER_TPF;
    if (has_known_size(&file->input))
        layout.end = tw_lesser(layout.end, file->input.size);
    *state = (tw_interleaved_state){layout,
                                    tw_recording_step_bytes(recording),
                                    .all_streams = file->selected.count == recording->streams,
                                    .run = {.offset = runs->offset},
                                    .has_checked_samples = file->input.seekable,
                                    .first_start = recording->start};
    for (size_t i = 0; i < file->selected.count; i++)
        state->all_streams = state->all_streams && file->selected.ids[i] == i;
    file->state = state;
    return has_known_size(&file->input) ? survey(file, *state) : TWITE_OK;
}

static bool is_plain(const tw_radio_file *file) {
    const tw_interleaved_state *state = file->state;
    const tw_interleaved *layout = &state->layout;
    return state->all_streams && layout->order != TWITE_ORDER_TFP && layout->heap_steps == 1 &&
           !layout->exchanged && !layout->is_one_sided &&
           file->recording.dtype->coding == TW_CODING_NATIVE;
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
    if (!isnan(latest->centre)) {
        recording->centre = latest->centre;
        if (!recording->origins.centre)
            recording->origins.centre = state->layout.retune_origin;
    }
    if (file->changes_rate) {
        recording->rate = latest->rate;
        tw_recording_complete(recording);
    }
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

/* Whether zeros at a stretch's end are a dropout depends on those beyond it. So a pipe's buffer
 * keeps this many bytes on either side, unless its time steps are too wide for that. */
static size_t margin_bytes(const tw_radio_file *file) {
    const tw_interleaved_state *state = file->state;
    if (file->input.seekable || !file->format->fills_with_zeros)
        return 0;
    size_t bytes = tw_round_up(tw_max(TW_DROPOUT_NUMBERS * state->step_bytes, TW_DROPOUT_BYTES),
                               heap_bytes(state));
    return bytes <= STREAM_BYTES / 2 ? bytes : 0;
}

/* How many steps of these heaps are to wait for those that follow. A pipe that is slow, and does
 * not end in a zero, gives all that it has. */
static size_t steps_held_back(const tw_radio_file *file, const char *samples, size_t heaps) {
    const tw_interleaved_state *state = file->state;
    size_t bytes = heap_bytes(state);
    bool has_all =
        file->input.ended || tw_input_known_end(&file->input) >= end_of(state, &state->run);
    size_t waiting = has_all ? 0 : tw_min(margin_bytes(file) / bytes, heaps);
    if (waiting && heaps * bytes <= STREAM_BYTES &&
        !memchr(samples + (heaps - 1) * bytes, 0, bytes))
        return 0;
    return waiting * state->layout.heap_steps;
}

/* Shortens the stretch to what has come. */
static twite_status buffer_stretch(tw_radio_file *file, tw_stretch *stretch) {
    tw_interleaved_state *state = file->state;
    tw_input_file *input = &file->input;
    size_t heap_steps = state->layout.heap_steps;
    /* Short runs are taken from the buffer until it is used up, and not each moved to its start. */
    size_t wanted = tw_max(STREAM_BYTES, heap_bytes(state));
    uint64_t wanted_end = tw_lesser(end_of(state, &state->run), stretch->offset + wanted);
    size_t margin = margin_bytes(file);
    size_t kept = tw_at_most(
        margin, tw_lesser(stretch->offset - input->position, stretch->offset - state->run.offset));
    if (stretch->offset < input->position || wanted_end > input->position + input->buffered ||
        !state->layout.find_run)
        TW_TRY(tw_input_read_from(input, stretch->offset - kept, kept + wanted + margin));
    if (stretch->first == 0 && !input->seekable && file->format->fills_with_zeros)
        TW_TRY(read_past_zeros(input));
    size_t before = stretch->offset > input->position
                        ? tw_at_most(input->buffered, stretch->offset - input->position)
                        : 0;
    size_t bytes = input->buffered - before;
    size_t held = bytes / heap_bytes(state) * heap_steps;
    size_t passed = (size_t)((stretch->first - state->run.first) % heap_steps);
    stretch->buffered = true;
    stretch->samples = input->buffer + before;
    size_t given = held - steps_held_back(file, stretch->samples, bytes / heap_bytes(state));
    stretch->count = given ? tw_lesser(given - passed, stretch->count) : 0;
    if (margin && stretch->count) {
        uint64_t rest = state->run.steps - (stretch->first - state->run.first);
        stretch->steps_before = kept / heap_bytes(state) * heap_steps + passed;
        stretch->steps_after = tw_lesser(held - passed, rest) - stretch->count;
    }
    stretch->ended = input->ended && held == 0;
    if (stretch->ended)
        measure(file, state, input->position + input->buffered);
    if (!state->has_checked_samples && bytes >= TW_PROBE_BYTES) {
        tw_check_dtype(file, stretch->samples, tw_at_most(bytes, wanted_end - stretch->offset));
        state->has_checked_samples = true;
    }
    return TWITE_OK;
}

twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch) {
    tw_interleaved_state *state = file->state;
    const tw_step_run *run = &state->run;
    *stretch = (tw_stretch){.first = first};
    TW_TRY(follow_retunes(file, first, &stretch->retuned));
    if (stretch->retuned || most == 0)
        return TWITE_OK;
    while (first >= run->first && first - run->first >= run->steps) {
        tw_arrival found = TW_HERE;
        TW_TRY(take_run(file, state, &found));
        stretch->ended = found == TW_ABSENT;
        if (found != TW_HERE)
            return TWITE_OK;
    }
    if (first < run->first) {
        stretch->lost = true;
        stretch->count = tw_lesser(most, run->first - first);
        return TWITE_OK;
    }
    uint64_t step = first - run->first;
    stretch->count = tw_lesser(most, run->steps - step);
    stretch->plain = is_plain(file);
    stretch->steps_before = file->input.seekable ? step : 0;
    stretch->steps_after = file->input.seekable ? run->steps - step - stretch->count : 0;
    stretch->offset = run->offset + step / state->layout.heap_steps * heap_bytes(state);
    return tw_radio_must_buffer(file) ? buffer_stretch(file, stretch) : TWITE_OK;
}
