/* PSRDADA files. One may hold several parts, each a header and its samples, as `cat` or a pipe from
 * a recorder gives them. FILE_SIZE says where the next header is, and OBS_OFFSET where it belongs.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/dada/keys.h"
#include "io/read/succession.h"
#include "io/text/number.h"

/* A header that is not where FILE_SIZE says is looked for so far on either side. */
enum { SEARCHED_BYTES = 8 << 20, MARK_BYTES = 8, TEXT_BYTES = 64, ENDINGS = 3 };

/* Without FILE_SIZE only a short file is searched, since that reads it again. */
enum { UNSIZED_SEARCHED_BYTES = 1 << 20 };

typedef struct part {
    uint64_t samples; /* Their offset. */
    uint64_t place;   /* In bytes since the first part's first sample, had none been lost. */
    uint64_t size;    /* FILE_SIZE, or 0. */
} part;

typedef struct walk {
    tw_dada_facts first;
    size_t header_bytes;
    char mark[MARK_BYTES]; /* How the first header starts. */
    part latest;
    uint64_t parts;
    uint64_t given; /* The place up to which runs have been given. */
    size_t endings; /* Of the latest part, that a pipe has come to. */
} walk;

/* There is no magic number, but samples do not spell out these keys. */
static bool recognise(const char *head, size_t bytes) {
    static const char *const keys[] = {"HDR_SIZE", "HDR_VERSION", "UTC_START", "TSAMP"};
    tw_dada_value value;
    for (size_t i = 0; i < TW_COUNT(keys); i++) {
        if (tw_dada_find((tw_dada_text){head, bytes}, keys[i], &value))
            return true;
    }
    return false;
}

static twite_status read_header_size(const tw_input_file *input, size_t *bytes) {
    tw_dada_value value;
    uint64_t size = 0;
    if (!tw_dada_find((tw_dada_text){input->buffer, input->buffered}, "HDR_SIZE", &value))
        return recognise(input->buffer, input->buffered)
                   ? TW_FAIL(TWITE_ERROR_DATA, "%s: the header has no HDR_SIZE; add it",
                             input->name)
                   : TW_FAIL(TWITE_ERROR_DATA,
                             "%s: has no PSRDADA header (no HDR_SIZE); for raw samples give "
                             "`input_format=raw` and `dtype`",
                             input->name);
    if (!tw_parse_header_count(value.text, &size) || size < TEXT_BYTES ||
        size > TW_DADA_MOST_HEADER_BYTES)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: HDR_SIZE is '%.40s', not a size from 64 bytes to 16 MiB; correct the header",
            input->name, value.text);
    *bytes = (size_t)size;
    return TWITE_OK;
}

/* Text that does not start as the first header does may be another writer's header. Or bytes were
 * lost or added, and the true start is near: before it, or after it but inside a line. */
static twite_status check_other_start(const tw_input_file *input, const walk *self, uint64_t offset,
                                      tw_arrival *found) {
    if (!input->seekable)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its header near byte %" PRIu64
                       " is out of place, or starts unlike the first; give it as a file",
                       input->name, offset);
    uint64_t end = offset + self->header_bytes;
    uint64_t mark = 0;
    char before = '\n';
    TW_TRY(tw_input_find(input,
                         offset - tw_at_most(self->header_bytes, offset - self->latest.samples),
                         end, self->mark, MARK_BYTES, &mark));
    if (mark < end)
        TW_TRY(tw_input_read_at(input, mark - 1, 1, &before));
    *found = mark < offset || before != '\n' ? TW_ABSENT : TW_HERE;
    return TWITE_OK;
}

/* Samples seldom start as text, so a live pipe need not wait for a whole header's bytes. */
static twite_status find_header_at(tw_input_file *input, const walk *self, uint64_t offset,
                                   tw_arrival *found) {
    char text[TW_PROBE_BYTES];
    TW_TRY(tw_input_reach(input, offset + TEXT_BYTES, false, found));
    if (*found != TW_HERE)
        return TWITE_OK;
    TW_TRY(tw_input_read_at(input, offset, TEXT_BYTES, text));
    if (memcmp(text, self->mark, MARK_BYTES) != 0 &&
        (memchr(text, '\0', TEXT_BYTES) || !memchr(text, '\n', TEXT_BYTES))) {
        *found = TW_ABSENT;
        return TWITE_OK;
    }
    TW_TRY(tw_input_reach(input, offset + self->header_bytes, false, found));
    size_t bytes = tw_min(sizeof text, self->header_bytes);
    if (*found == TW_HERE)
        TW_TRY(tw_input_read_at(input, offset, bytes, text));
    *found = *found == TW_HERE && !recognise(text, bytes) ? TW_ABSENT : *found;
    return *found == TW_HERE && memcmp(text, self->mark, MARK_BYTES) != 0
               ? check_other_start(input, self, offset, found)
               : TWITE_OK;
}

/* FILE_SIZE may count the header, and may leave out the overlap. 0 where there is no such ending.
 */
static uint64_t ending_of(const walk *self, size_t index) {
    uint64_t size = self->latest.size;
    if (index == 0)
        return size > self->header_bytes ? size - self->header_bytes : 0;
    return index == 1 ? size : size > 0 && self->first.overlap > 0 ? size + self->first.overlap : 0;
}

static bool is_an_ending(const walk *self, uint64_t held) {
    return held > 0 &&
           (held == ending_of(self, 0) || held == ending_of(self, 1) || held == ending_of(self, 2));
}

static twite_status misplaced(const tw_radio_file *file, uint64_t offset, const char *trouble) {
    return TW_FAIL(TWITE_ERROR_DATA, "%s: its header at byte %" PRIu64 " %s; split the file there",
                   file->input.name, offset, trouble);
}

static twite_status describe_later(const tw_radio_file *file, const walk *self, uint64_t offset,
                                   char *text, tw_dada_facts *facts) {
    tw_radio_file later = {file->reading, file->notes, .input = {.name = file->input.name},
                           .recording = file->reading->given};
    TW_TRY(tw_input_read_at(&file->input, offset, self->header_bytes, text));
    TW_TRY(tw_dada_describe(&later, (tw_dada_text){text, self->header_bytes}, facts));
    TW_TRY(tw_radio_check_supported(&later));
    TW_TRY(tw_recording_take_labels(&later.recording, &file->reading->given));
    const tw_interleaved *layouts[] = {&self->first.layout, &facts->layout};
    const char *what = tw_recordings_differ(&file->recording, &later.recording, false);
    if (later.recording.streams != file->recording.streams ||
        layouts[0]->order != layouts[1]->order ||
        layouts[0]->heap_steps != layouts[1]->heap_steps ||
        layouts[0]->is_one_sided != layouts[1]->is_one_sided)
        what = "layout";
    if (facts->has_epoch != self->first.has_epoch || facts->has_offset != self->first.has_offset)
        what = "start";
    if (!what)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its header at byte %" PRIu64
                   " differs from the first in its %s; split the file there",
                   file->input.name, offset, what);
}

/* A part whose header says nothing of its place follows on. */
static twite_status read_part(const tw_radio_file *file, const walk *self, uint64_t offset,
                              part *next) {
    char *text = malloc(self->header_bytes);
    if (!text)
        return TW_OUT_OF_MEMORY();
    tw_dada_facts facts;
    twite_status status = describe_later(file, self, offset, text, &facts);
    free(text);
    TW_TRY(status);
    double steps =
        facts.has_epoch
            ? round(tw_utc_seconds_between(self->first.epoch, facts.epoch) * file->recording.rate)
            : 0;
    double place =
        (double)((int64_t)facts.offset - (int64_t)self->first.offset) + steps * facts.step_bits / 8;
    if (!facts.has_offset && steps == 0)
        place = (double)(self->latest.place + offset - self->latest.samples);
    if (!(place >= (double)self->latest.place && place < 0x1p53))
        return misplaced(file, offset, "has an OBS_OFFSET or a start before that of the last");
    *next = (part){offset + self->header_bytes, (uint64_t)place, facts.size};
    return TWITE_OK;
}

/* A part is whole if the next follows on from it, or if it has its size and whole parts are
 * missing. It is damaged if it has another size, but the next is where one of its size would leave
 * it. */
static twite_status judge_part(const tw_radio_file *file, const walk *self, uint64_t held,
                               const part *next, bool *is_whole) {
    uint64_t overlap = self->first.overlap;
    uint64_t distance = next->place - self->latest.place;
    bool fits = distance == held || distance + overlap == held;
    *is_whole = fits || is_an_ending(self, held);
    for (size_t i = 0; i < ENDINGS && distance > 0; i++) {
        uint64_t size = ending_of(self, i);
        fits = fits || (size > overlap && (size == held || !*is_whole) &&
                        (distance % size == 0 || distance % (size - overlap) == 0));
    }
    if (!fits)
        return misplaced(file, self->latest.samples + held,
                         "has an OBS_OFFSET that does not follow on");
    double step_bytes = self->first.step_bits / 8;
    double bytes = (double)next->samples;
    return tw_radio_check_gap(file, ((double)distance - (double)held) / step_bytes,
                              ((double)next->place - bytes) / step_bytes, bytes / step_bytes);
}

/* Gives the whole heaps of the latest part that have not been given, up to `held` bytes of it. */
static void give_run(const tw_radio_file *file, tw_interleaved *layout, uint64_t held,
                     tw_step_run *run) {
    walk *self = layout->finder_state;
    uint64_t heap = tw_heap_bytes(layout, &file->recording);
    uint64_t from = self->given > self->latest.place ? self->given : self->latest.place;
    uint64_t first = (from + heap - 1) / heap;
    *run = (tw_step_run){first * layout->heap_steps, TWITE_UNKNOWN_STEPS,
                         self->latest.samples + first * heap - self->latest.place};
    layout->promised_from = self->latest.samples;
    layout->promised_bytes = self->latest.size;
    if (held == TW_END_OF_FILE)
        return;
    uint64_t end = (self->latest.place + held) / heap;
    end = end > first ? end : first;
    run->steps = (end - first) * layout->heap_steps;
    self->given = end * heap;
}

/* `held` bytes follow the last header. After several that were in place, more are a damaged one. */
static twite_status check_excess(const tw_radio_file *file, const walk *self, uint64_t held) {
    uint64_t size = self->latest.size;
    if (size == 0 || held <= size + self->first.overlap)
        return TWITE_OK;
    if (self->parts > 1)
        return misplaced(file, self->latest.samples + size, "is missing, by FILE_SIZE");
    tw_radio_note(file, "has more bytes than its FILE_SIZE says, which count as samples");
    return TWITE_OK;
}

/* Leaves `*held` at TW_END_OF_FILE if no header follows the latest part. */
static twite_status find_next_header(tw_input_file *input, const walk *self, uint64_t *held) {
    uint64_t samples = self->latest.samples;
    uint64_t rest = input->size - samples;
    tw_arrival found = TW_ABSENT;
    *held = TW_END_OF_FILE;
    for (size_t i = 0; i < ENDINGS && found != TW_HERE; i++) {
        if (ending_of(self, i) > 0)
            TW_TRY(find_header_at(input, self, samples + ending_of(self, i), &found));
        *held = found == TW_HERE ? ending_of(self, i) : *held;
    }
    bool is_small = rest <= (self->latest.size > 0 ? 2 * SEARCHED_BYTES : UNSIZED_SEARCHED_BYTES);
    if (found == TW_HERE || is_an_ending(self, rest) || (!is_small && self->latest.size == 0))
        return TWITE_OK;
    uint64_t middle =
        samples +
        (is_small || self->latest.size < SEARCHED_BYTES ? SEARCHED_BYTES : self->latest.size);
    for (uint64_t at = middle - SEARCHED_BYTES, end = middle + SEARCHED_BYTES;
         at < end && found != TW_HERE; at++) {
        TW_TRY(tw_input_find(input, at, end, self->mark, MARK_BYTES, &at));
        if (at < end)
            TW_TRY(find_header_at(input, self, at, &found));
        *held = found == TW_HERE ? at - samples : *held;
    }
    return TWITE_OK;
}

static twite_status find_run_of_file(tw_radio_file *file, tw_interleaved *layout, tw_step_run *run,
                                     tw_arrival *found) {
    walk *self = layout->finder_state;
    uint64_t held = 0;
    *found = TW_HERE;
    TW_TRY(find_next_header(&file->input, self, &held));
    if (held == TW_END_OF_FILE) {
        give_run(file, layout, held, run);
        return check_excess(file, self, file->input.size - self->latest.samples);
    }
    part next = {0};
    bool is_whole = false;
    TW_TRY(read_part(file, self, self->latest.samples + held, &next));
    TW_TRY(judge_part(file, self, held, &next, &is_whole));
    if (!is_whole)
        tw_radio_note(file, "some of its parts are not of their FILE_SIZE; they count as lost");
    give_run(file, layout, is_whole ? held : 0, run);
    self->latest = next;
    self->parts++;
    return TWITE_OK;
}

/* A pipe's samples go on before their part's end has come. So it gives a run up to each ending that
 * the part may have, and then looks for a header there. */
static twite_status find_run_of_pipe(tw_radio_file *file, tw_interleaved *layout, tw_step_run *run,
                                     tw_arrival *found) {
    walk *self = layout->finder_state;
    uint64_t held = self->endings > 0 ? ending_of(self, self->endings - 1) : 0;
    *found = TW_ABSENT;
    if (held > 0)
        TW_TRY(find_header_at(&file->input, self, self->latest.samples + held, found));
    if (*found == TW_AWAITED)
        return TWITE_OK;
    if (*found == TW_HERE) {
        part next = {0};
        TW_TRY(read_part(file, self, self->latest.samples + held, &next));
        TW_TRY(judge_part(file, self, held, &next, &(bool){true}));
        self->latest = next;
        self->parts++;
        self->endings = 0;
    }
    *found = TW_HERE;
    while (self->endings < ENDINGS && ending_of(self, self->endings) == 0)
        self->endings++;
    if (self->endings < ENDINGS) {
        give_run(file, layout, ending_of(self, self->endings++), run);
        return TWITE_OK;
    }
    give_run(file, layout, TW_END_OF_FILE, run);
    return check_excess(file, self, tw_input_known_end(&file->input) - self->latest.samples);
}

/* A header that was not found is read as samples, and the zeros that pad it as a dropout. */
static twite_status check_dropout(const tw_radio_file *file, uint64_t step) {
    const tw_interleaved_state *state = file->state;
    const walk *self = state->layout.finder_state;
    const tw_input_file *input = &file->input;
    uint64_t heap = tw_heap_bytes(&state->layout, &file->recording);
    uint64_t offset =
        state->run.offset + (step - state->run.first) / state->layout.heap_steps * heap;
    uint64_t from = offset - tw_at_most(TW_PROBE_BYTES, offset - state->run.offset);
    from = input->seekable || from > input->position ? from : input->position;
    uint64_t end = offset + tw_at_most(TW_PROBE_BYTES, heap);
    uint64_t found = 0;
    TW_TRY(tw_input_find(input, from, end, self->mark, MARK_BYTES, &found));
    if (found == end)
        TW_TRY(tw_input_find(input, from, end, "HDR_SIZE", MARK_BYTES, &found));
    return found < end ? misplaced(file, found, "is not where FILE_SIZE says") : TWITE_OK;
}

/* OBS_OFFSET counts from a whole heap, so it shows a file that starts inside one. */
static void start_at_a_heap(tw_radio_file *file, walk *self) {
    tw_recording *recording = &file->recording;
    const tw_origins *given = &file->reading->given.origins;
    uint64_t before = self->first.offset % tw_heap_bytes(&self->first.layout, recording);
    if (before == 0 || given->dtype || given->streams)
        return;
    self->latest.place = before;
    self->first.offset -= before;
    if (!given->start && recording->origins.start)
        tw_utc_add(&recording->start,
                   -(double)before * 8 / self->first.step_bits / recording->rate);
    tw_radio_note(file, "by its OBS_OFFSET, it starts inside a %s, which counts as lost",
                  self->first.layout.heap_steps > 1 ? "heap" : "sample");
}

static twite_status open_file(tw_radio_file *file) {
    tw_input_file *input = &file->input;
    walk first = {.parts = 1};
    TW_TRY(read_header_size(input, &first.header_bytes));
    TW_TRY(tw_input_peek(input, first.header_bytes));
    if (input->buffered < first.header_bytes)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut: it ends after %zu bytes, inside its header (HDR_SIZE %zu)",
                       input->name, input->buffered, first.header_bytes);
    const tw_dada_facts *facts = &first.first;
    TW_TRY(tw_dada_describe(file, (tw_dada_text){input->buffer, first.header_bytes}, &first.first));
    if (file->unsupported[0]) {
        if (input->seekable)
            file->steps =
                (uint64_t)((double)(input->size - first.header_bytes) * 8 / facts->step_bits);
        return TWITE_OK;
    }
    TW_TRY(tw_recording_take_labels(&file->recording, &file->reading->given));
    first.latest = (part){first.header_bytes, .size = facts->size};
    start_at_a_heap(file, &first);
    /* Without a start, OBS_OFFSET still tells whether files follow on. */
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    file->indexed = !file->recording.origins.start && facts->has_offset;
    file->steps_before = facts->offset / step_bytes;
    file->overlap_steps = facts->overlap / step_bytes;
    memcpy(first.mark, input->buffer, MARK_BYTES);
    tw_interleaved layout = facts->layout;
    layout.runs = &(tw_step_run){.offset = first.header_bytes};
    layout.run_count = 1;
    layout.end = TW_END_OF_FILE;
    layout.find_run = input->seekable ? find_run_of_file : find_run_of_pipe;
    layout.finder_state = &first;
    layout.finder_bytes = sizeof first;
    layout.promise = "FILE_SIZE";
    return tw_interleaved_open(file, layout);
}

const tw_radio_format tw_dada_format = {.name = "dada",
                                        .extensions = (const char *const[]){"dada", NULL},
                                        .recognise = recognise,
                                        .open = open_file,
                                        .next = tw_interleaved_next,
                                        .fetch = tw_interleaved_fetch,
                                        .check_dropout = check_dropout,
                                        .gapless = true,
                                        .fills_with_zeros = true};
