#include "app/fft/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "app/cli/device.h"
#include "app/cli/machine.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/npy_reader.h"
#include "io/file/output_file.h"
#include "io/read/foreign.h"
#include "offload/device.h"

/* Rows go through one plan in pieces of about this size. It depends neither on the threads nor on
 * the kind of input, so the result's bits do not. */
enum { PIECE_BYTES = 4 << 20 };

/* A device cuts these again, so that its copies run beside its work. */
enum { DEVICE_PIECE_BYTES = 32 << 20 };

typedef struct job {
    const tw_fft_request *request;
    tw_fft_result *result;
    double started, reported;
    tw_npy_reader reader;
    tw_claims claims;
    tw_output_file file;
    bool real;
    tw_arena arena;
    tw_npy_piece piece;
    void *transformed;
    size_t output_row_bytes;
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
    twite_device *device; /* Or NULL. It has the arrays and a plan in place of those above. */
    twite_device_plan *device_plan;
} job;

static twite_status check_output_format(const tw_fft_request *request) {
    const char *path = request->output;
    if (request->output_format && strcasecmp(request->output_format, "npy") != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--output-format: '%s' is not npy",
                       request->output_format);
    bool misleads = tw_foreign_extension(path) || tw_has_extension(path, "npz") ||
                    tw_has_extension(path, "dada");
    if (misleads && !request->output_format && !tw_has_extension(path, "npy"))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: fft writes .npy; end the name in that, or give --output-format npy",
                       path);
    return TWITE_OK;
}

static twite_status choose_transform(job *self) {
    const tw_fft_request *request = self->request;
    const tw_npy_reader *reader = &self->reader;
    tw_fft_result *result = self->result;
    tw_npy_type stored = reader->array.type;
    bool inverse = request->inverse;
    self->real = inverse ? request->real_length > 0 : stored.parts == 1;
    static const char *const names[2][2] = {{"fft", "rfft"}, {"ifft", "irfft"}};
    result->transform = names[inverse][self->real];
    result->length = request->real_length ? request->real_length : reader->length;
    if (result->length > TWITE_FFT_MAX_LENGTH || result->length > SIZE_MAX)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its last axis has %" PRIu64
                       " values, and the limit is 2^36; reshape it",
                       reader->file.name, result->length);

    /* The two sides of a forward transform. */
    size_t number_bytes = stored.kind == 'f' && stored.number_bytes <= 4 ? 4 : 8;
    tw_npy_type types[2] = {{'f', number_bytes, self->real ? 1 : 2, false},
                            {'f', number_bytes, 2, false}};
    size_t length = (size_t)result->length;
    size_t lengths[2] = {length, self->real ? length / 2 + 1 : length};
    self->piece = (tw_npy_piece){.length = lengths[inverse], .type = types[inverse]};
    result->input = result->output = reader->array;
    result->output.type = types[!inverse];
    result->output.shape[reader->array.dimensions - 1] = lengths[!inverse];
    self->output_row_bytes =
        tw_saturating_product(lengths[!inverse], tw_npy_element_bytes(types[!inverse]));
    if (reader->rows > INT64_MAX / self->output_row_bytes)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: the result needs 2^63 bytes or more; split the array",
                       reader->file.name);
    return TWITE_OK;
}

static void add_notes(const job *self, tw_notes *notes) {
    const tw_npy_reader *reader = &self->reader;
    if (self->piece.length != reader->length)
        tw_note(notes, "--real %" PRIu64 " takes %zu values a row, so rows of %" PRIu64 " are %s",
                self->result->length, self->piece.length, reader->length,
                reader->length > self->piece.length ? "cropped" : "padded with zeros");
    uint64_t end = reader->array.offset + reader->array.bytes;
    if (reader->file.seekable && reader->file.size > end)
        tw_note(notes, "%s: %" PRIu64 " bytes follow the array, and are left out",
                reader->file.name, reader->file.size - end);
}

/* An estimate for the plan and its workspace, in complex rows. A large prime factor takes a
 * convolution of twice the length at least, with its filter. */
static size_t planned_rows(uint64_t length) {
    for (uint64_t factor = 2; factor < 64; factor++) {
        while (length % factor == 0)
            length /= factor;
    }
    return length == 1 ? 1 : 8;
}

/* Untouched pages cost nothing, so a job that is too large would be killed rather than refused. */
static twite_status check_memory(const job *self) {
    const tw_npy_reader *reader = &self->reader;
    size_t length = (size_t)self->result->length;
    double complex_row = 2 * (double)length * (double)self->piece.type.number_bytes;
    double input_row = (double)self->piece.length * (double)tw_npy_element_bytes(self->piece.type);
    double needed = (double)self->piece.rows * (input_row + (double)self->output_row_bytes) +
                    (double)planned_rows(length) * complex_row +
                    (double)tw_npy_memory(reader, &self->piece);
    double available = (double)tw_machine_memory();
    if (needed <= available)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_MEMORY, "needs %.1f GB of memory, and there are %.1f GB",
                   needed / 1e9, available / 1e9);
}

static const char *way_to_less_memory(const job *self) {
    const tw_npy_reader *reader = &self->reader;
    if (reader->array.fortran_order && reader->array.bytes / 4 > self->output_row_bytes)
        return "save it in C order, which is read in pieces";
    return self->piece.length > reader->length ? "lower --real" : "give it a shorter last axis";
}

static twite_status make_piece(job *self) {
    const tw_npy_reader *reader = &self->reader;
    size_t input_row_bytes =
        tw_saturating_product(self->piece.length, tw_npy_element_bytes(self->piece.type));
    size_t stored_row_bytes =
        tw_at_most(SIZE_MAX, reader->length * tw_npy_element_bytes(reader->array.type));
    size_t widest = tw_max(tw_max(input_row_bytes, stored_row_bytes), self->output_row_bytes);
    /* Even pieces, since a last one that is not full still takes a whole run of the plan. */
    uint64_t pieces =
        (reader->rows - 1) / tw_max((self->device ? DEVICE_PIECE_BYTES : PIECE_BYTES) / widest, 1) +
        1;
    self->piece.rows = (size_t)((reader->rows - 1) / pieces + 1);
    TW_TRY(check_memory(self));
    if (self->device) {
        void *data = NULL;
        TW_TRY(twite_device_alloc(self->device, self->piece.rows * input_row_bytes, &data));
        self->piece.data = memset(data, 0, self->piece.rows * input_row_bytes);
        return twite_device_alloc(self->device, self->piece.rows * self->output_row_bytes,
                                  &self->transformed);
    }
    self->piece.data = tw_arena_array(&self->arena, self->piece.rows, input_row_bytes);
    self->transformed = tw_arena_array(&self->arena, self->piece.rows, self->output_row_bytes);
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static twite_status make_plan(job *self) {
    const twite_fft_options options = {
        .size = sizeof options,
        .length = (size_t)self->result->length,
        .batch = self->piece.rows,
        .precision = self->piece.type.number_bytes == sizeof(float) ? TWITE_F32 : TWITE_F64,
        .real = self->real,
        .inverse = self->request->inverse,
        .norm = self->request->norm};
    if (self->device)
        return twite_device_plan_fft(self->device, &options, &self->device_plan);
    TW_TRY(twite_fft_plan_create(&options, &self->plan));
    twite_fft_info info = {.size = sizeof info};
    TW_TRY(twite_fft_plan_describe(self->plan, &info));
    snprintf(self->result->plan, sizeof self->result->plan, "%s", info.strategies);
    return twite_fft_workspace_create(self->plan, self->request->threads, &self->workspace);
}

static size_t compose_header(const job *self, char header[TW_NPY_MOST_HEADER_BYTES]) {
    const tw_npy_array *output = &self->result->output;
    char code[TW_NPY_CODE_BYTES];
    return tw_npy_header(header, tw_npy_type_code(output->type, code), output->shape,
                         output->dimensions);
}

static twite_status write_header(job *self) {
    char header[TW_NPY_MOST_HEADER_BYTES];
    return tw_output_write(&self->file, header, compose_header(self, header));
}

static void report_progress(job *self) {
    size_t length = (size_t)self->result->length;
    tw_progress progress = {self->result->rows * length, self->reader.rows * length,
                            tw_clock() - self->started, .rate = NAN};
    tw_report_if_due(self->request->observer, &self->reported, progress);
}

static twite_status transform_piece(const job *self) {
    if (self->device)
        return tw_device_run(self->device, &(twite_job){sizeof(twite_job), self->device_plan,
                                                        self->piece.data, self->transformed, 1});
    return twite_fft_execute(self->plan, self->workspace, self->piece.data, self->transformed);
}

static twite_status transform_rows(job *self) {
    while (self->result->rows < self->reader.rows) {
        size_t rows = 0;
        TW_TRY(tw_npy_read(&self->reader, &self->piece, &rows));
        if (rows == 0)
            break;
        /* Only now, so that a pipe that ends after its header costs no plan and writes nothing. */
        if (self->result->rows == 0) {
            TW_TRY(make_plan(self));
            TW_TRY(write_header(self));
        }
        TW_TRY(transform_piece(self));
        TW_TRY(tw_output_write(&self->file, self->transformed, rows * self->output_row_bytes));
        self->result->rows += rows;
        report_progress(self);
    }
    return TWITE_OK;
}

/* After an interrupt: shortens the first axis to its entries that are whole. */
static twite_status keep_whole_entries(job *self, tw_notes *notes) {
    tw_fft_result *result = self->result;
    tw_output_file *file = &self->file;
    uint64_t entries = result->input.shape[0];
    uint64_t entry_rows = result->input.dimensions > 1 ? self->reader.rows / entries : 1;
    uint64_t kept = result->rows / entry_rows;
    if (kept == 0)
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before any of it was whole",
                       file->name);
    TW_TRY(tw_output_flush(file));
    if (!file->seekable)
        return TW_FAIL(TWITE_ERROR_STOPPED,
                       "%s: interrupted, so it is shorter than its header says; write a file",
                       file->name);
    result->output.shape[0] = kept;
    result->rows = kept * entry_rows;
    char header[TW_NPY_MOST_HEADER_BYTES];
    size_t header_bytes = compose_header(self, header);
    TW_TRY(tw_output_patch(file, 0, header, header_bytes));
    /* On a device the rest stays, and numpy reads no further than the header says. */
    TW_TRY(tw_output_cut(file, header_bytes + result->rows * self->output_row_bytes));
    tw_note(notes, "interrupted: the first axis has %" PRIu64 " of its %" PRIu64 " entries", kept,
            entries);
    return TWITE_OK;
}

static twite_status run(job *self, tw_notes *notes) {
    const tw_fft_request *request = self->request;
    TW_TRY(check_output_format(request));
    if (request->device)
        TW_TRY(tw_open_device(request->device, &self->device, &self->result->device));
    TW_TRY(tw_npy_open(&self->reader, request->input));
    TW_TRY(choose_transform(self));
    add_notes(self, notes);
    bool empty = self->reader.rows == 0;
    if (!empty)
        TW_TRY(make_piece(self));
    TW_TRY(tw_claims_add(&self->claims, &self->reader.file.identity, false));
    TW_TRY(tw_output_open(&self->file, request->output,
                          (tw_output_rules){request->force, &self->claims}));
    TW_TRY(tw_output_refuse_terminal(&self->file));
    TW_TRY(empty ? write_header(self) : transform_rows(self));
    if (self->result->rows < self->reader.rows)
        TW_TRY(keep_whole_entries(self, notes));
    return tw_output_commit(&self->file);
}

twite_status tw_fft_run(const tw_fft_request *request, tw_fft_result *result, tw_notes *notes) {
    *result = (tw_fft_result){0};
    job self = {.request = request, .result = result, .started = tw_clock()};
    twite_status status = run(&self, notes);
    if (status == TWITE_ERROR_MEMORY && self.piece.rows)
        tw_set_message("%s: %s; %s", self.reader.file.name, twite_error_message(),
                       way_to_less_memory(&self));
    result->seconds = tw_clock() - self.started;
    twite_device_close(self.device);
    twite_fft_workspace_destroy(self.workspace);
    twite_fft_plan_destroy(self.plan);
    tw_arena_free(&self.arena);
    tw_output_close(&self.file);
    tw_claims_free(&self.claims);
    tw_npy_close(&self.reader);
    return status;
}
