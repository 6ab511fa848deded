/* Runs and prints `twite bench mpi`. */
#include <math.h>

#include "app/bench/alone.h"
#include "app/bench/ranks/bench.h"
#include "app/bench/results.h"
#include "core/cpus.h"
#include "core/error.h"
#include "core/integer.h"
#include "twite-mpi/twite_mpi.h"

typedef struct result {
    size_t ranks;
    tw_message_models models;
    tw_kernel_share kernels[TW_RANK_KERNELS];
} result;

static json_object *model_as_json(const tw_message_model *model) {
    return TW_JSON_OBJECT({
        {"latency_ns", tw_json_number(1e9 * model->latency)},
        {"segment_ns", tw_json_number(1e9 * model->segment_seconds)},
        {"bandwidth_gbs", tw_json_number(model->bandwidth / 1e9)},
        {"worst_misfit", tw_json_number(model->worst_misfit)},
    });
}

static json_object *kernel_as_json(const tw_kernel_share *kernel) {
    return TW_JSON_OBJECT({
        {"name", tw_json_string(kernel->name)},
        {"one_rank_seconds", tw_json_number(kernel->alone_seconds)},
        {"seconds", tw_json_number(kernel->seconds)},
        {"speedup", tw_json_number(kernel->alone_seconds / kernel->seconds)},
        {"communication_share", tw_json_number(kernel->share)},
        {"messages", tw_json_count(kernel->messages)},
        {"bytes", tw_json_count(kernel->bytes)},
        {"collectives", tw_json_count(kernel->collectives)},
    });
}

static json_object *result_as_json(const result *self) {
    json_object *kernels = tw_json_array();
    for (size_t i = 0; i < TW_RANK_KERNELS; i++)
        tw_json_append(kernels, kernel_as_json(&self->kernels[i]));
    json_object *models = TW_JSON_OBJECT({
        {"segmented", model_as_json(&self->models.segmented)},
        {"swapped", model_as_json(&self->models.swapped)},
        {"direct", model_as_json(&self->models.direct)},
    });
    return TW_JSON_OBJECT({
        {"ranks", tw_json_count(self->ranks)},
        {"isa", tw_json_text(twite_isa())},
        {"models", models},
        {"kernels", kernels},
    });
}

static void add_model(tw_table *table, const char *title, const tw_message_model *model) {
    tw_table_text(table, "%s", title);
    tw_table_end_row(table, (double[]){1e9 * model->latency, 1e9 * model->segment_seconds,
                                       model->bandwidth / 1e9, 100 * model->worst_misfit});
}

static void print_result(FILE *stream, const result *self) {
    tw_print_line(stream, "Threaded MPI (%s)", twite_isa());
    tw_table table;
    tw_table_begin(&table, "Two ranks: time = latency + segments x cost + bytes / bandwidth", 1,
                   TW_HEADER("", "latency ns", "segment ns", "GB/s", "worst misfit %"));
    add_model(&table, "Sendrecv_replace in segments", &self->models.segmented);
    add_model(&table, "Sendrecv_replace by swapping", &self->models.swapped);
    add_model(&table, "Sendrecv by one copy", &self->models.direct);
    add_model(&table, "published, for the Epiphany",
              &(tw_message_model){1216e-9, 309e-9, 1250e6, NAN});
    tw_print_table(stream, &table);

    char title[96];
    snprintf(title, sizeof title,
             "Kernels on %zu rank%s: 3840 x 2160 bytes, and 512 MiB of samples", self->ranks,
             self->ranks == 1 ? "" : "s");
    tw_table_begin(
        &table, title, 1,
        TW_HEADER("", "one rank ms", "ms", "speed-up", "communication %", "messages", "kB"));
    for (const tw_kernel_share *kernel = self->kernels; kernel < self->kernels + TW_RANK_KERNELS;
         kernel++) {
        tw_table_text(&table, "%s", kernel->title);
        tw_table_number(&table, 1e3 * kernel->alone_seconds);
        tw_table_number(&table, 1e3 * kernel->seconds);
        tw_table_number(&table, kernel->alone_seconds / kernel->seconds);
        tw_table_number(&table, 100 * kernel->share);
        tw_table_text(&table, "%ju", (uintmax_t)kernel->messages);
        tw_table_number(&table, (double)kernel->bytes / 1e3);
    }
    tw_print_table(stream, &table);
}

twite_status tw_bench_mpi(const tw_survey_request *survey, size_t ranks, tw_console *console) {
    size_t cpus = tw_cpus_allowed();
    tw_mpi_bench request = {ranks ? ranks : tw_clamp(cpus, 2, TWITE_MPI_MAX_RANKS), survey->seconds,
                            survey->observer};
    if (!twite_isa())
        return TWITE_ERROR_ARGUMENT;
    if (tw_max(request.ranks, 2) > cpus)
        tw_note(
            &console->notes,
            "%zu ranks share %zu CPU%s, so their times include waiting for one; the counts hold",
            tw_max(request.ranks, 2), cpus, cpus == 1 ? "" : "s");
    result self = {.ranks = request.ranks};
    tw_load load;
    tw_load_start(&load, tw_max(request.ranks, 2));
    TW_TRY(tw_time_messages(&request, &self.models));
    tw_load_look(&load);
    TW_TRY(tw_time_rank_kernels(&request, self.kernels));
    tw_load_finish(&load, &console->notes);
    if (console->json)
        return tw_console_json(console, tw_with_load(result_as_json(&self), &load));
    FILE *stream = tw_console_results(console);
    tw_print_load(stream, &load);
    print_result(stream, &self);
    return TWITE_OK;
}
