/* From the captures of a SigMF recording to its runs of samples, its retunes and its start. */
#include <inttypes.h>
#include <json-c/linkhash.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/read/sigmf/clock.h"
#include "io/read/sigmf/meta.h"

/* Finer digits are seldom true: a time since 1970 in a double is good to a quarter of this. */
static const double finest_resolution = 1e-6;

/* A gap of so many seconds is not filled: what follows it gets an output of its own. */
static const double shortest_pause = 30;

/* Far above any recording, and so low that sums of steps and of bytes cannot wrap. */
static const double most_bytes = 0x1p62;

typedef struct capture {
    uint64_t sample; /* Counted in the dataset. */
    uint64_t header_bytes, index;
    bool indexed, tuned, dated;
    double frequency;
    double rate;          /* Its own, or that of the capture before. */
    const char *rate_key; /* NULL if it has none of its own. */
    tw_utc time;
    double jump; /* The seconds by which its time is believed to be ahead of the samples. */
} capture;

typedef struct timeline {
    const tw_sigmf_meta *meta;
    tw_radio_file *file;
    tw_interleaved *layout;
    tw_retune *retunes;
    uint64_t step_bytes;
    uint64_t base;   /* What core:sample_start calls the dataset's first sample. */
    double held;     /* The steps that the dataset has room for; 0 if that is unknown. */
    uint64_t sample; /* Of the last capture. */
    uint64_t index;  /* Its place in the original stream. */
    uint64_t lost;
    bool tuned, dated;
    double frequency, first_frequency;
    double rate;
    tw_utc start; /* A step is at start + step / rate + pause. */
    double pause;
} timeline;

static tw_step_run *last_run(const timeline *line) {
    return &line->layout->runs[line->layout->run_count - 1];
}

/* No key of the core gives a capture a rate, but extensions do, as sdrangel:sample_rate. */
static twite_status read_rate(const timeline *line, json_object *object, capture *found) {
    json_object_iter field;
    json_object_object_foreachC(object, field) {
        const char *key = field.key;
        const char *colon = strchr(key, ':');
        if (!colon || strcmp(colon, ":sample_rate") != 0 || !tw_sigmf_find(object, key))
            continue;
        if (!tw_sigmf_number(field.val, TW_LOWEST_RATE, TW_HIGHEST_RATE, &found->rate))
            return tw_sigmf_refuse(line->meta, object, key, "a sample rate", NULL);
        found->rate_key = key;
    }
    return TWITE_OK;
}

static twite_status read_capture(const timeline *line, json_object *object, const capture *before,
                                 capture *found) {
    const tw_sigmf_meta *meta = line->meta;
    const tw_recording *recording = &line->file->recording;
    const tw_origins *given = &line->file->reading->given.origins;
    *found = (capture){line->base, .indexed = tw_sigmf_find(object, "core:global_index") != NULL,
                       .rate = before->rate};
    TW_TRY(read_rate(line, object, found));
    TW_TRY(tw_sigmf_count(meta, object, "core:sample_start", &found->sample));
    TW_TRY(tw_sigmf_count(meta, object, "core:header_bytes", &found->header_bytes));
    TW_TRY(tw_sigmf_count(meta, object, "core:global_index", &found->index));
    if (found->sample < line->base + before->sample)
        return tw_sigmf_refuse(meta, object, "core:sample_start", "after that of the last capture",
                               NULL);
    found->sample -= line->base;
    json_object *value = tw_sigmf_find(object, "core:frequency");
    found->tuned =
        tw_sigmf_number(value, -TW_HIGHEST_FREQUENCY, TW_HIGHEST_FREQUENCY, &found->frequency);
    if (value && !found->tuned && !given->centre)
        return tw_sigmf_refuse(meta, object, "core:frequency", "a frequency in Hz", "`freq`");
    /* No band of real samples is centred on 0 Hz: that means the baseband. */
    found->tuned = found->tuned && (found->frequency != 0 || recording->dtype->complex_samples);
    value = tw_sigmf_find(object, "core:datetime");
    const char *time = tw_sigmf_text(value);
    found->dated = time && tw_utc_parse(time, &found->time);
    if (value && !found->dated && !given->start)
        return tw_sigmf_refuse(meta, object, "core:datetime", "a time as 2024-03-01T12:00:00.5Z",
                               "`start`");
    return TWITE_OK;
}

/* Writers drop zeros at the end, so the longest fraction tells how they round. */
static double time_resolution(json_object *captures, size_t count) {
    size_t decimals = 0;
    for (size_t i = 0; i < count; i++) {
        const char *time =
            tw_sigmf_text(tw_sigmf_find(json_object_array_get_idx(captures, i), "core:datetime"));
        const char *point = time ? strpbrk(time, ".,") : NULL;
        size_t digits = point ? strspn(point + 1, "0123456789") : 0;
        decimals = digits > decimals ? digits : decimals;
    }
    return fmax(pow(10, -(double)decimals), finest_resolution);
}

/* Of a capture that follows on, since the start. NaN without a rate. */
static double seconds_to(const timeline *line, const capture *next) {
    uint64_t step = next->sample + line->lost;
    return step ? (double)step / line->rate + line->pause : line->pause;
}

/* How much later than its samples say a capture is dated. NaN if that cannot be told. */
static double lateness(const timeline *line, const capture *next) {
    if (!line->dated || !next->dated)
        return NAN;
    if (!line->file->recording.origins.rate)
        tw_note(line->file->notes,
                "%s: has no core:sample_rate, so its captures' times are not checked; give `rate`",
                line->meta->name);
    return tw_utc_seconds_between(line->start, next->time) - seconds_to(line, next);
}

/* The steps that are lost before a capture at the same frequency. Below 0 if time goes back. */
static twite_status find_gap(const timeline *line, const capture *next, double *gap) {
    tw_radio_file *file = line->file;
    const char *name = line->meta->name;
    *gap = next->jump == 0 ? 0 : round(next->jump * line->rate);
    double late = lateness(line, next);
    if (!next->indexed)
        return TWITE_OK;
    if (next->index < line->index)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: core:global_index goes back at sample %" PRIu64
                       "; correct the metadata",
                       name, next->sample);
    *gap = (double)(next->index - line->index);
    if (fabs(late - *gap / line->rate) >
        TW_MOST_HOST_DELAY + file->start_resolution + TW_MOST_HOST_DRIFT * seconds_to(line, next))
        tw_note(file->notes, "%s: core:datetime disagrees with core:global_index, which is used",
                name);
    return TWITE_OK;
}

static bool is_pause(const timeline *line, const capture *next, double gap) {
    return fabs(gap) >= shortest_pause * line->rate ||
           (gap > 0 && !tw_radio_is_gap(line->file, gap, (double)line->lost + gap,
                                        fmax(line->held, (double)next->sample)));
}

/* The time that a retune or a pause takes is not filled, since the next output has a start of its
 * own. */
static void add_retune(timeline *line, const capture *next) {
    tw_radio_file *file = line->file;
    double late = lateness(line, next);
    if (next->indexed && next->index >= line->index) {
        double counted = (double)(next->index - line->index) / line->rate;
        late = fabs(late - counted) > file->start_resolution ? late : counted;
    }
    line->pause += isnan(late) ? 0 : late;
    uint64_t step = next->sample + line->lost;
    if (fabs(next->rate - line->rate) > 0) {
        line->pause += (double)step / line->rate - (double)step / next->rate;
        line->rate = next->rate;
        file->changes_rate = true;
    }
    if (file->retunes > 0 && line->retunes[file->retunes - 1].first == step)
        file->retunes--;
    double centre = next->tuned ? next->frequency : line->tuned ? line->frequency : (double)NAN;
    /* `freq` moves every tuning, as a mixer before the receiver would. */
    if (file->reading->given.origins.centre)
        centre = file->recording.centre + (isnan(centre) ? 0 : centre - line->first_frequency);
    line->retunes[file->retunes++] = (tw_retune){step, centre, line->rate, line->pause};
}

/* Sets `*lost` to the steps that are filled before a later capture, unless it starts a new output.
 */
static twite_status follow_on(timeline *line, const capture *next, bool *retuned, uint64_t *lost) {
    double gap = 0;
    if (!*retuned)
        TW_TRY(find_gap(line, next, &gap));
    *retuned = *retuned || is_pause(line, next, gap);
    if (*retuned) {
        add_retune(line, next);
        return TWITE_OK;
    }
    *lost = gap > 0 ? (uint64_t)gap : 0;
    if (gap != 0 && !next->indexed)
        tw_note(line->file->notes,
                gap > 0
                    ? "%s: core:datetime jumps ahead of the samples; that time counts as lost"
                    : "%s: core:datetime falls behind the samples, which are taken to follow on",
                line->meta->name);
    return TWITE_OK;
}

/* Whatever is said of the first sample describes the recording. */
static void take_first(timeline *line, const capture *first) {
    tw_radio_file *file = line->file;
    if (first->indexed && first->index >= first->sample)
        file->steps_before = first->index - first->sample;
    if (!first->tuned)
        return;
    line->first_frequency = first->frequency;
    if (!file->reading->given.origins.centre) {
        file->recording.centre = first->frequency;
        file->recording.origins.centre = line->layout->retune_origin;
    }
}

static twite_status add_capture(timeline *line, const capture *next, bool first, uint64_t offset) {
    tw_radio_file *file = line->file;
    line->index += next->sample - line->sample;
    line->sample = next->sample;
    bool retuned = (next->tuned && (!line->tuned || next->frequency != line->frequency)) ||
                   fabs(next->rate - line->rate) > 0;
    uint64_t gap = 0;
    if (first || next->sample == 0)
        take_first(line, next);
    else
        TW_TRY(follow_on(line, next, &retuned, &gap));
    if (line->tuned && !next->tuned)
        tw_note(file->notes,
                "%s: a capture has no core:frequency, and keeps that of the one before",
                line->meta->name);
    if ((double)line->lost + (double)gap + (double)next->sample >= most_bytes)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: spans over 2^62 samples; correct the metadata",
                       line->meta->name);
    tw_step_run *run = last_run(line);
    run->steps = next->sample + line->lost - run->first;
    line->lost += gap;
    line->index = next->indexed ? next->index : line->index + gap;
    if (gap > 0 || retuned || next->header_bytes > 0)
        line->layout->runs[line->layout->run_count++] =
            (tw_step_run){next->sample + line->lost, .offset = offset};
    line->tuned = line->tuned || next->tuned;
    line->frequency = next->tuned ? next->frequency : line->frequency;
    if (next->dated && !line->dated) {
        line->start = next->time;
        double seconds = seconds_to(line, next);
        line->dated = seconds == 0 || tw_utc_add(&line->start, -seconds);
    }
    return TWITE_OK;
}

/* The rate of the first samples is the recording's. `rate` scales them all. */
static void settle_rates(timeline *line, capture *captures, size_t count) {
    tw_recording *recording = &line->file->recording;
    const capture *first = captures;
    for (size_t i = 0; i < count; i++)
        first = captures[i].sample == 0 || isnan(first->rate) ? &captures[i] : first;
    double stated = count > 0 ? first->rate : recording->rate;
    if (count > 0 && first->rate_key && !line->file->reading->given.origins.rate &&
        stated != recording->rate) {
        recording->rate = stated;
        recording->origins.rate = "a capture's sample_rate";
        tw_recording_complete(recording);
    }
    line->rate = recording->rate;
    for (capture *each = captures; each < captures + count; each++)
        each->rate =
            each <= first || each->rate == stated ? line->rate : each->rate * (line->rate / stated);
}

/* Between captures that have an index, or differ in their tuning, the times say nothing of loss. */
static twite_status find_jumps(const timeline *line, capture *captures, size_t count) {
    tw_arena *arena = &line->file->arena;
    tw_clock_step *steps = tw_arena_array(arena, count + 1, sizeof *steps);
    size_t *places = tw_arena_array(arena, count + 1, sizeof *places);
    if (!steps || !places)
        return TWITE_ERROR_MEMORY;
    size_t found = 0;
    const capture *before = NULL;
    for (size_t i = 0; i < count && line->file->recording.origins.rate; i++) {
        const capture *own = &captures[i];
        if (before && (own->indexed || own->rate != before->rate ||
                       (own->tuned && before->tuned && own->frequency != before->frequency)))
            before = NULL;
        if (before && own->dated) {
            double sampled = (double)(own->sample - before->sample) / own->rate;
            steps[found] = (tw_clock_step){
                sampled, .slip = tw_utc_seconds_between(before->time, own->time) - sampled};
            places[found++] = i;
        }
        before = own->dated ? own : before;
    }
    TW_TRY(tw_find_clock_jumps(steps, found, line->file->start_resolution));
    for (size_t i = 0; i < found; i++)
        captures[places[i]].jump = steps[i].jump;
    return TWITE_OK;
}

static twite_status add_captures(timeline *line, json_object *list, size_t count) {
    uint64_t end = line->layout->end;
    capture *captures = tw_arena_array(&line->file->arena, count + 1, sizeof *captures);
    if (!captures)
        return TWITE_ERROR_MEMORY;
    capture none = {.rate = line->file->recording.rate};
    for (size_t i = 0; i < count; i++)
        TW_TRY(read_capture(line, json_object_array_get_idx(list, i),
                            i > 0 ? &captures[i - 1] : &none, &captures[i]));
    settle_rates(line, captures, count);
    TW_TRY(find_jumps(line, captures, count));
    for (size_t i = 0; i < count; i++) {
        capture next = captures[i];
        const tw_step_run *run = last_run(line);
        uint64_t steps = next.sample + line->lost - run->first;
        if ((double)run->offset + (double)steps * (double)line->step_bytes +
                (double)next.header_bytes >=
            most_bytes)
            return TW_FAIL(TWITE_ERROR_DATA, "%s: spans over 2^62 bytes; correct the metadata",
                           line->meta->name);
        uint64_t header = run->offset + steps * line->step_bytes;
        uint64_t offset = header + next.header_bytes;
        if (next.sample > 0 && offset + line->step_bytes > end) {
            tw_radio_note(line->file, "ends before its capture at sample %" PRIu64, next.sample);
            line->layout->end = tw_lesser(header, end);
            break;
        }
        TW_TRY(add_capture(line, &next, i == 0, offset));
    }
    return TWITE_OK;
}

/* The standard has every index count from core:offset, but many writers count from 0. */
static twite_status find_base(timeline *line, json_object *first_capture) {
    const tw_sigmf_meta *meta = line->meta;
    uint64_t offset = 0;
    uint64_t first = 0;
    TW_TRY(tw_sigmf_count(meta, meta->global, "core:offset", &offset));
    TW_TRY(tw_sigmf_count(meta, first_capture, "core:sample_start", &first));
    line->base = first >= offset ? offset : 0;
    line->index = line->base;
    line->file->steps_before = offset;
    return TWITE_OK;
}

twite_status tw_sigmf_read_captures(const tw_sigmf_meta *meta, tw_radio_file *file, uint64_t offset,
                                    tw_interleaved *layout) {
    tw_recording *recording = &file->recording;
    json_object *captures = tw_sigmf_find(meta->root, "captures");
    size_t count =
        json_object_is_type(captures, json_type_array) ? json_object_array_length(captures) : 0;
    bool listed = !captures || json_object_is_type(captures, json_type_array);
    for (size_t i = 0; i < count; i++)
        listed =
            listed && json_object_is_type(json_object_array_get_idx(captures, i), json_type_object);
    if (!listed)
        return tw_sigmf_refuse(meta, meta->root, "captures", "a list of objects", NULL);
    timeline line = {meta, file, layout, tw_arena_array(&file->arena, count + 1, sizeof(tw_retune)),
                     .step_bytes = tw_recording_step_bytes(recording)};
    layout->runs = tw_arena_array(&file->arena, count + 1, sizeof(tw_step_run));
    if (!layout->runs || !line.retunes)
        return TWITE_ERROR_MEMORY;
    layout->runs[0].offset = offset;
    layout->run_count = 1;
    layout->retunes = line.retunes;
    layout->retune_origin = "core:frequency";
    if (layout->end != TW_END_OF_FILE)
        line.held = (double)(layout->end - offset) / (double)line.step_bytes;
    file->start_resolution = time_resolution(captures, count);
    TW_TRY(find_base(&line, count ? json_object_array_get_idx(captures, 0) : NULL));
    TW_TRY(add_captures(&line, captures, count));
    file->indexed = file->has_host_clock = true;
    if (line.dated)
        TW_OFFER(recording, start, line.start, "core:datetime");
    return TWITE_OK;
}
