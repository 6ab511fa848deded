#include "io/read/reader.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

/* Far above any recording, and so low that sums of steps and their bytes cannot wrap. */
static const double most_steps = 0x1p62;

twite_status tw_reader_check_supported(const tw_reader *reader) {
    return tw_radio_check_supported(&reader->file);
}

/* Only the first file starts when `start` says. */
static twite_status open_later(tw_reader *reader, size_t index, tw_radio_file *file) {
    tw_paths paths = reader->spans[index].paths;
    twite_status status =
        tw_radio_open(file, paths, &reader->later_reading, reader->notes, &reader->claims);
    if (status == TWITE_OK || !reader->request->reading.given.origins.start)
        return status;
    /* The flag may be there to mend the headers. */
    tw_radio_close(file);
    TW_TRY(tw_radio_open(file, paths, &reader->request->reading, reader->notes, &reader->claims));
    file->recording.origins.start = NULL;
    return TWITE_OK;
}

static twite_status place_file(tw_reader *reader, size_t index, tw_radio_file pair[2]) {
    tw_radio_file *file = &pair[index % 2];
    tw_radio_close(file);
    TW_TRY(open_later(reader, index, file));
    /* A recorder may be stopped just after it has started a file. */
    if (index > 0 && index + 1 == reader->span_count && file->steps == 0 &&
        file->unsupported_status == TWITE_ERROR_DATA) {
        tw_note(reader->notes, "%s: %s; it is left out", file->input.name, file->unsupported);
        reader->spans[index].first =
            reader->spans[index - 1].first + reader->spans[index - 1].steps;
        return TWITE_OK;
    }
    TW_TRY(tw_radio_check_supported(file));
    if (file->steps == TWITE_UNKNOWN_STEPS || !file->input.seekable)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: can only be read from its start; give it alone",
                       file->input.name);
    reader->spans[index].steps = file->steps;
    reader->retunes += file->retunes;
    if (index == 0) {
        reader->stated_start = file->recording.start;
        reader->has_stated_start = file->recording.origins.start;
        return TWITE_OK;
    }
    /* A file follows on from the last tuning of the one before. */
    tw_radio_file *before = &pair[1 - index % 2];
    if (before->retunes > 0) {
        tw_stretch stretch;
        TW_TRY(before->format->next(before, before->steps - 1, 0, &stretch));
        reader->retunes += before->recording.centre != file->recording.centre;
    }
    uint64_t distance = 0;
    TW_TRY(tw_check_succession(before, file, &distance));
    reader->spans[index].first = reader->spans[index - 1].first + distance;
    return TWITE_OK;
}

/* Before any work, so that a long run cannot end in a refusal. */
static twite_status place_files(tw_reader *reader) {
    tw_radio_file pair[2] = {0};
    twite_status status = TWITE_OK;
    for (size_t i = 0; i < reader->span_count && status == TWITE_OK; i++)
        status = place_file(reader, i, pair);
    tw_radio_close(&pair[0]);
    tw_radio_close(&pair[1]);
    return status;
}

/* Makes the reader's recording that of the next step, given the time of an earlier one. */
static twite_status move_start(tw_reader *reader, tw_utc earlier, uint64_t steps) {
    tw_recording *recording = &reader->recording;
    recording->start = earlier;
    if (!recording->origins.start || steps == 0)
        return TWITE_OK;
    if (!recording->origins.rate)
        recording->origins.start = NULL;
    else if (!tw_utc_add(&recording->start, (double)steps / recording->rate))
        return TW_FAIL(TWITE_ERROR_DATA, "%s: runs past the year 9999; check `rate`", reader->name);
    return TWITE_OK;
}

static twite_status take_tuning(tw_reader *reader) {
    const tw_recording *tuned = &reader->file.recording;
    const tw_recording *given = &reader->request->reading.given;
    reader->recording.centre = tuned->centre;
    reader->recording.rate = tuned->rate;
    reader->recording.bandwidth = tuned->bandwidth;
    reader->recording.origins.centre = tuned->origins.centre;
    uint64_t step = reader->position - reader->spans[reader->index].first;
    if (!given->origins.start || reader->index == 0) {
        reader->recording.origins.start = tuned->origins.start;
        return move_start(reader, tuned->start, step);
    }
    /* `start` moves the times of later files as it moves that of the first. */
    tw_utc start = given->start;
    if (tuned->origins.start && reader->has_stated_start &&
        tw_utc_add(&start, tw_utc_seconds_between(reader->stated_start, tuned->start)))
        return move_start(reader, start, step);
    return move_start(reader, given->start, reader->position);
}

static twite_status choose_part(tw_reader *reader) {
    const tw_reader_request *request = reader->request;
    const tw_file_span *last = &reader->spans[reader->span_count - 1];
    bool measured = last->steps != TWITE_UNKNOWN_STEPS;
    reader->end = measured ? last->first + last->steps : UINT64_MAX;
    reader->steps = reader->end;
    if (request->skip == 0 && request->duration == 0)
        return TWITE_OK;
    TW_TRY(tw_reader_check_supported(reader));
    double rate = reader->recording.rate;
    if (!reader->recording.origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`%s` needs the sample rate; give `rate`",
                       request->skip > 0 ? "skip" : "duration");
    if (reader->file.changes_rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its sample rate changes, so it takes no `skip` or `duration`",
                       reader->name);
    reader->first = reader->position = (uint64_t)fmin(round(request->skip * rate), most_steps);
    if (reader->position >= reader->end)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: lasts %.9g s, and `skip` leaves none of it",
                       reader->name, (double)reader->end / rate);
    if (request->duration > 0)
        reader->end =
            tw_lesser(reader->end, reader->position +
                                       (uint64_t)fmin(round(request->duration * rate), most_steps));
    reader->steps = measured ? reader->end - reader->position : TWITE_UNKNOWN_STEPS;
    TW_TRY(move_start(reader, reader->recording.start, reader->position));
    /* The part may start after a retune. */
    tw_stretch stretch = {.retuned = reader->retunes > 0};
    return stretch.retuned ? tw_reader_next(reader, 0, &stretch) : TWITE_OK;
}

static bool is_named_file(const tw_reader *reader) {
    return reader->file.input.seekable && strcmp(reader->request->paths[0], "-") != 0;
}

/* Fetches fill planes that were made for the first file. */
static bool is_as_planned(const tw_reader *reader, size_t index, const tw_radio_file *file) {
    return !file->unsupported[0] && file->steps >= reader->spans[index].steps &&
           file->selected.count == reader->streams.count &&
           file->recording.dtype == reader->recording.dtype &&
           file->recording.coarse_channels == reader->recording.coarse_channels;
}

/* Each file is opened once more, since the survey moves through it. */
static twite_status survey_dropouts(tw_reader *reader) {
    TW_TRY(tw_dropouts_init(&reader->dropouts, &reader->arena, &reader->file));
    if (!reader->dropouts.inputs || !is_named_file(reader))
        return TWITE_OK;
    for (size_t i = 0; i < reader->span_count; i++) {
        tw_radio_file file;
        twite_status status = open_later(reader, i, &file);
        if (status == TWITE_OK && reader->spans[i].steps > 0 && is_as_planned(reader, i, &file))
            status = tw_dropouts_survey(&reader->dropouts, &file);
        tw_radio_close(&file);
        TW_TRY(status);
    }
    return TWITE_OK;
}

twite_status tw_reader_open(tw_reader *reader, const tw_reader_request *request, tw_notes *notes) {
    *reader = (tw_reader){.request = request, .later_reading = request->reading, .notes = notes};
    reader->later_reading.given.origins.start = NULL;
    reader->spans = tw_arena_array(&reader->arena, request->path_count, sizeof *reader->spans);
    if (!reader->spans)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < request->path_count && request->path_count > 1; i++) {
        if (tw_is_live(request->paths[i]))
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is live; give it alone", request->paths[i]);
    }
    TW_TRY(tw_group_split_files((tw_paths){request->paths, request->path_count}, &request->reading,
                                reader->spans, &reader->span_count));
    if (reader->span_count > 1)
        TW_TRY(place_files(reader));
    tw_radio_file *file = &reader->file;
    TW_TRY(tw_radio_open(file, reader->spans[0].paths, &request->reading, notes, &reader->claims));
    reader->name = tw_input_name(request->paths[0]);
    reader->recording = file->recording;
    reader->recording.streams = reader->streams.count = file->selected.count;
    for (size_t i = 0; i < file->selected.count; i++)
        reader->streams.ids[i] = file->streams.ids[file->selected.ids[i]];
    if (reader->span_count == 1) {
        reader->spans[0].steps = file->steps;
        reader->retunes = file->retunes;
    }
    TW_TRY(survey_dropouts(reader));
    return choose_part(reader);
}

void tw_reader_close(tw_reader *reader) {
    tw_radio_close(&reader->file);
    tw_claims_free(&reader->claims);
    tw_arena_free(&reader->arena);
    reader->spans = NULL;
}

bool tw_reader_can_repeat(const tw_reader *reader) {
    return reader->steps != TWITE_UNKNOWN_STEPS && strcmp(reader->request->paths[0], "-") != 0;
}

twite_status tw_reader_rewind(tw_reader *reader) {
    if (!reader->has_moved)
        return TWITE_OK;
    if (!tw_reader_can_repeat(reader))
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: can only be read once, and some of it has been", reader->name);
    /* After a failure the reader stays as it was. */
    tw_reader before = *reader;
    twite_status status = tw_reader_open(reader, before.request, before.notes);
    status = status == TWITE_OK ? tw_reader_check_supported(reader) : status;
    const tw_recording *now = &reader->recording;
    if (status == TWITE_OK &&
        (now->dtype != before.recording.dtype || now->streams != before.recording.streams ||
         now->coarse_channels != before.recording.coarse_channels))
        status = TW_FAIL(TWITE_ERROR_IO, "%s: has changed since it was opened", reader->name);
    tw_reader_close(status == TWITE_OK ? &before : reader);
    if (status != TWITE_OK)
        *reader = before;
    return status;
}

/* Opens the file that has the next step, or the one after the gap that it is in. */
static twite_status find_file(tw_reader *reader) {
    size_t index = reader->index;
    while (index + 1 < reader->span_count &&
           reader->position >= reader->spans[index].first + reader->spans[index].steps)
        index++;
    if (index == reader->index)
        return TWITE_OK;
    tw_radio_file *file = &reader->file;
    reader->index = index;
    tw_radio_close(file);
    TW_TRY(open_later(reader, index, file));
    if (!is_as_planned(reader, index, file))
        return TW_FAIL(TWITE_ERROR_IO, "%s: changed while the files before it were being read",
                       file->input.name);
    return TWITE_OK;
}

/* A pipe is watched for noise in all that has come, which may be more than was asked for. */
static twite_status next_of_file(tw_reader *reader, uint64_t first, uint64_t most,
                                 tw_stretch *stretch) {
    tw_radio_file *file = &reader->file;
    bool watches = reader->dropouts.inputs && !is_named_file(reader);
    file->must_buffer = reader->must_buffer;
    TW_TRY(file->format->next(
        file, first, watches && !file->input.seekable ? (uint64_t)most_steps : most, stretch));
    TW_TRY(tw_radio_check_supported(file));
    if (watches)
        TW_TRY(tw_dropouts_watch(&reader->dropouts, file, stretch));
    reader->latest = *stretch;
    stretch->count = tw_lesser(stretch->count, most);
    if (stretch->plain && stretch->buffered)
        stretch->plain =
            !tw_dropouts_may_be_in(&reader->dropouts, stretch->samples, (size_t)stretch->count);
    return TWITE_OK;
}

twite_status tw_reader_next(tw_reader *reader, uint64_t most, tw_stretch *stretch) {
    *stretch = (tw_stretch){.ended = reader->position >= reader->end};
    if (stretch->ended)
        return TWITE_OK;
    TW_TRY(find_file(reader));
    tw_radio_file *file = &reader->file;
    const tw_file_span *span = &reader->spans[reader->index];
    most = tw_lesser(most, reader->end - reader->position);
    if (reader->position < span->first) {
        *stretch =
            (tw_stretch){.count = tw_lesser(most, span->first - reader->position), .lost = true};
    } else {
        uint64_t first = reader->position - span->first;
        TW_TRY(next_of_file(reader, first, tw_lesser(most, span->steps - first), stretch));
        if (stretch->ended && span->steps != TWITE_UNKNOWN_STEPS)
            return TW_FAIL(TWITE_ERROR_IO, "%s: the file shrank while it was being read",
                           file->input.name);
        /* A later file may also start at a tuning of its own. */
        if (reader->retunes > 0 && !stretch->ended &&
            file->recording.centre != reader->recording.centre)
            *stretch = (tw_stretch){.retuned = true};
    }
    tw_reader_pass(reader, stretch->count);
    return stretch->retuned ? take_tuning(reader) : TWITE_OK;
}
