#include "io/read/succession.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/file_names.h"
#include "io/read/foreign.h"

enum { EDGE_BYTES = 16 };

/* Of one file, or of the pieces of one so far. */
typedef struct outline {
    const char *name;
    const tw_radio_format *by_content, *by_name;
    bool stands_alone; /* Its kind says so. */
    char head[EDGE_BYTES];
    char tail[EDGE_BYTES]; /* Spaces come before a short file's bytes. */
    uint64_t bytes;
} outline;

static twite_status describe(tw_input_file *input, outline *found) {
    if (!S_ISREG(input->identity.st_mode) || input->name == tw_input_name("-"))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is a pipe, and several inputs must be files; give one input",
                       input->name);
    TW_TRY(tw_input_peek(input, TW_PROBE_BYTES));
    *found = (outline){input->name, tw_radio_format_of_content(input->buffer, input->buffered),
                       tw_radio_format_of_name(input->name), .bytes = input->size};
    found->stands_alone = found->by_name == &tw_sigmf_format ||
                          found->by_content == &tw_sigmf_format ||
                          tw_foreign_kind(input->name, input->buffer, input->buffered);
    size_t edge = tw_at_most(EDGE_BYTES, input->size);
    memset(found->tail, ' ', EDGE_BYTES);
    TW_TRY(tw_input_read_at(input, 0, edge, found->head));
    return tw_input_read_at(input, input->size - edge, edge, found->tail + EDGE_BYTES - edge);
}

static bool is_text(const char *bytes, size_t count) {
    bool text = true;
    for (size_t i = 0; i < count; i++)
        text = text && (isprint((uint8_t)bytes[i]) || isspace((uint8_t)bytes[i]));
    return text;
}

/* In text, or in the first few bytes of a header that starts as the first did. */
static bool ends_inside_a_header(const outline *group, const outline *next) {
    bool has_begun = false;
    for (size_t i = 1; i < EDGE_BYTES; i++)
        has_begun = has_begun || (memcmp(group->tail + EDGE_BYTES - i, group->head, i) == 0 &&
                                  memcmp(next->head, group->head + i, EDGE_BYTES - i) == 0);
    return has_begun || is_text(group->tail, EDGE_BYTES);
}

static bool is_a_whole_wav(const outline *group) {
    uint32_t size = 0;
    memcpy(&size, group->head + 4, sizeof size);
    return group->by_content == &tw_wav_format && group->bytes == (uint64_t)size + 8;
}

/* Pieces share their extension, unless it counts them, as .001 does, or says nothing of them. */
static bool have_other_extensions(const outline *group, const outline *next) {
    const char *dots[] = {strrchr(tw_base_name(group->name), '.'),
                          strrchr(tw_base_name(next->name), '.')};
    bool is_telling = group->by_name || next->by_name || tw_dtype_of_extension(group->name) ||
                      tw_dtype_of_extension(next->name);
    return is_telling && dots[0] && dots[1] && strcasecmp(dots[0], dots[1]) != 0 &&
           !isdigit((uint8_t)dots[1][1]);
}

/* A piece may start inside a header of text, or just before one, and so look like one. VDIF has
 * nothing but packets, and its reader checks where the files meet. */
static bool starts_anew(const outline *group, const outline *next) {
    const tw_radio_format *format = next->by_content;
    if (next->stands_alone || group->by_name == &tw_sigmf_format ||
        group->by_content == &tw_sigmf_format || tw_name_has_other_tuning(next->name, group->name))
        return true;
    if (format == &tw_vdif_format && group->by_content == format)
        return false;
    if (!format || format == &tw_vdif_format)
        return have_other_extensions(group, next) || is_a_whole_wav(group);
    enum { MARK_BYTES = 3 }; /* A byte-order mark is not ASCII. */
    return format == &tw_wav_format || format == &tw_sdriq_format ||
           memcmp(group->head, next->head, 4) == 0 ||
           (is_text(next->head + MARK_BYTES, EDGE_BYTES - MARK_BYTES) &&
            !ends_inside_a_header(group, next));
}

twite_status tw_group_split_files(tw_paths paths, const tw_reading *reading, tw_file_span *spans,
                                  size_t *count) {
    bool all_raw = reading->format && strcasecmp(reading->format, tw_raw_format.name) == 0;
    outline group = {0};
    spans[0].paths = (tw_paths){paths.list, 1};
    *count = 1;
    for (size_t i = 0; i < paths.count && paths.count > 1; i++) {
        tw_input_file input;
        outline next = {0};
        twite_status status = tw_input_open_at_once(&input, paths.list[i]);
        if (status == TWITE_OK)
            status = describe(&input, &next);
        tw_input_close(&input);
        TW_TRY(status);
        /* An empty file adds nothing, but cannot be the one that is opened first. */
        if (group.bytes > 0 && (next.bytes == 0 || all_raw || !starts_anew(&group, &next))) {
            spans[*count - 1].paths.count++;
            group.bytes += next.bytes;
            if (next.bytes > 0)
                memcpy(group.tail, next.tail, EDGE_BYTES);
            continue;
        }
        *count += group.bytes > 0;
        spans[*count - 1].paths = (tw_paths){paths.list + i, 1};
        group = next;
    }
    return TWITE_OK;
}

/* Headers print rates and frequencies to various numbers of digits. */
static bool differ(double a, double b) {
    return isnan(a) != isnan(b) || fabs(a - b) > 1e-12 * fabs(a);
}

static bool select_alike(const tw_radio_file *a, const tw_radio_file *b) {
    for (size_t i = 0; i < a->selected.count && i < b->selected.count; i++) {
        if (a->streams.ids[a->selected.ids[i]] != b->streams.ids[b->selected.ids[i]])
            return false;
    }
    return a->selected.count == b->selected.count;
}

const char *tw_recordings_differ(const tw_recording *a, const tw_recording *b, bool may_retune) {
    if (a->dtype != b->dtype)
        return "sample type";
    if (a->coarse_channels != b->coarse_channels)
        return "number of channels";
    if (differ(a->rate, b->rate))
        return "sample rate";
    if (differ(a->bandwidth, b->bandwidth) || a->lower_sideband != b->lower_sideband)
        return "band";
    if (!may_retune && differ(a->centre, b->centre))
        return "frequency";
    return strcmp(a->source, b->source) != 0 ? "source" : NULL;
}

/* NULL if there is none. */
static const char *difference(const tw_radio_file *before, const tw_radio_file *after) {
    if (before->format != after->format)
        return "format";
    if (before->recording.dtype == after->recording.dtype && !select_alike(before, after))
        return "set of streams";
    if (before->changes_rate || after->changes_rate)
        return "sample rate";
    return tw_recordings_differ(&before->recording, &after->recording, before->retunes > 0);
}

/* In steps, by the headers' counts; NaN if they have none. Some writers start every file at 0. */
static double counted_distance(const tw_radio_file *before, const tw_radio_file *after) {
    if (!before->indexed || !after->indexed || (!before->steps_before && !after->steps_before))
        return NAN;
    return after->steps_before >= before->steps_before
               ? (double)(after->steps_before - before->steps_before)
               : -(double)(before->steps_before - after->steps_before);
}

/* In steps, by the headers; NaN if they do not say. */
static double stated_distance(const tw_radio_file *before, const tw_radio_file *after) {
    const tw_recording *a = &before->recording;
    const tw_recording *b = &after->recording;
    double counted = counted_distance(before, after);
    if (!a->origins.start || !b->origins.start || !a->origins.rate)
        return counted;
    double steps = tw_utc_seconds_between(a->start, b->start) * a->rate;
    /* The parts of a long recording may all be named after its start. */
    if (steps == 0 && before->is_dated_by_name &&
        strcmp(before->input.name, after->input.name) != 0)
        return NAN;
    /* A start is good to about 100 ps, once offsets of days have been added to it. */
    double doubt = (before->start_resolution + after->start_resolution + 1e-10) * a->rate;
    /* A count is exact where a computer's clock wanders, but not by a second. */
    if (fabs(steps - counted) < doubt + a->rate)
        return counted;
    /* Half a file more or less would be a file that is left out, or given twice. */
    if (before->has_host_clock)
        doubt += fmin((double)before->steps / 2, TW_MOST_HOST_DELAY * a->rate) +
                 TW_MOST_HOST_DRIFT * (double)before->steps;
    return fabs(steps - (double)before->steps) <= doubt ? (double)before->steps : round(steps);
}

twite_status tw_check_succession(const tw_radio_file *before, const tw_radio_file *after,
                                 uint64_t *distance) {
    const char *names[2] = {before->input.name, after->input.name};
    const char *what = difference(before, after);
    if (what)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: does not follow on from %s: its %s differs; give the files of one "
                       "observation",
                       names[1], names[0], what);
    double steps = stated_distance(before, after);
    *distance = before->steps;
    if (isnan(steps)) {
        tw_note(after->notes, "the files have no times to check, so they are joined as given");
        return TWITE_OK;
    }
    /* Packets may be lost where the files meet. A gap as long as a file is a file left out. */
    double gap = steps - (double)before->steps;
    double packet = (double)before->packet_steps;
    double most_lost = packet > 0 ? fmin((double)before->steps, (double)after->steps) / 2 : 0;
    double most_shared = fmax(packet, (double)before->overlap_steps);
    if (steps > 0 && gap >= -most_shared && gap <= most_lost && gap + (double)after->steps >= 0) {
        *distance = (uint64_t)steps;
        return TWITE_OK;
    }
    return tw_radio_refuse_gap(names[0], names[1], gap, before->recording.rate);
}
