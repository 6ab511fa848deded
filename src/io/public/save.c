/* Writes spectra that are in memory, through the sink that a run would use. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/sized.h"
#include "io/file/scope.h"
#include "io/public/options.h"
#include "io/write/gap_filler.h"
#include "io/write/writer.h"

static twite_status check_axes(const twite_axes *axes, const twite_block *block) {
    TW_TRY(tw_check_choice("kind", (int)axes->kind, TWITE_FLAGS));
    if (!block || !block->values || block->spectra == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "there are no spectra to save");
    if (axes->products == 0 || axes->products > TW_MOST_STREAMS ||
        axes->signed_products >= axes->products || axes->channels == 0 ||
        axes->channels > TWITE_SPECTROMETER_MAX_VALUES / axes->products)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "spectra of %zu products and %zu channels cannot be saved", axes->products,
                       axes->channels);
    if (!axes->product_names || (axes->streams > 0 && !axes->stream_ids))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "the axes lack the names of their products, or their streams' ids");
    if (axes->is_shifted)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "these spectra are barycentred, which the file would not "
                       "say; save their values with another program");
    if (axes->bits != (axes->kind == TWITE_FLAGS ? 8 : 32))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "only floats and flags can be saved from memory");
    return TWITE_OK;
}

static twite_status write_filled(void *context, const float *marked, const float *filled,
                                 float weight) {
    const twite_sink *sink = context;
    return sink->write(sink->context, &(twite_block){0, 1, marked, filled, .weights = &weight});
}

static twite_status write_all(twite_sink *sink, const twite_axes *axes, const twite_block *block) {
    const float *values = block->values;
    size_t width = tw_axes_numbers(axes);
    size_t missing = 0;
    for (size_t i = 0; sink->takes_filled && !block->filled && i < block->spectra * width; i++)
        missing += isnan(values[i]) ? 1 : 0;
    if (missing == 0)
        return sink->write(sink->context,
                           &(twite_block){0, block->spectra, values, .filled = block->filled});
    if (missing == block->spectra * width)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "every value is NaN, and this format cannot mark one as missing");
    tw_gap_filler filler;
    twite_status status = tw_gap_filler_init(
        &filler, (tw_gap_options){axes->products, axes->signed_products, axes->channels, false,
                                  true, axes->time_step, write_filled, sink});
    for (size_t i = 0; i < block->spectra && status == TWITE_OK; i++)
        status = tw_gap_filler_add(&filler, values + i * width, NULL, 1);
    if (status == TWITE_OK)
        status = tw_gap_filler_finish(&filler);
    tw_gap_filler_free(&filler);
    return status;
}

static twite_status write_file(tw_spectra_writer *writer, twite_sink *sink, const twite_axes *axes,
                               const twite_block *block) {
    twite_result result = {
        0, axes, writer->storage.path, block->spectra, .bits = axes->bits, .gain = axes->gain};
    TW_TRY(sink->begin(writer, axes));
    TW_TRY(write_all(sink, axes, block));
    TW_TRY(tw_writer_sum_up(writer, &result));
    return sink->commit(writer, &result);
}

static twite_status save(const twite_axes *given_axes, const twite_block *block,
                         const twite_output_options *given, tw_naming *naming) {
    twite_axes axes;
    twite_output_options options;
    TW_TRY(tw_sized_read(&axes, sizeof axes, TW_SIZE_THROUGH(twite_axes, is_shifted), given_axes,
                         "axes"));
    TW_TRY(check_axes(&axes, block));
    TW_TRY(tw_read_output_options(&options, given));
    if (!options.output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "output is NULL");
    if (axes.kind != TWITE_POWERS && (options.bits % 32 != 0 || options.gain != 0))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "voltages are rounded to 8 bits as they are made; give the channelizer an `output`");
    const char **texts[] = {&axes.window, &axes.input, &axes.source, &axes.telescope};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    axes.expected_spectra = block->spectra;
    if (axes.has_start && block->index > 0)
        axes.has_start = tw_utc_add(&axes.start, (double)block->index * axes.time_step);
    options.kind = axes.kind;
    tw_spectra_writer writer = {0};
    TW_TRY(tw_choose_storage(&options, &writer.storage));
    twite_sink sink = tw_writer_sink(&writer, naming);
    twite_status status = write_file(&writer, &sink, &axes, block);
    if (status != TWITE_OK)
        sink.abandon(&writer, true);
    return status;
}

twite_status twite_spectra_save(const twite_axes *axes, const twite_block *block,
                                const twite_output_options *options, int force,
                                twite_note_sink *note, void *context) {
    tw_notes *notes = calloc(1, sizeof *notes);
    if (!notes)
        return TW_OUT_OF_MEMORY();
    tw_claims claims = {0};
    tw_scope before = tw_scope_enter(NULL);
    twite_status status =
        save(axes, block, options, &(tw_naming){{force != 0, &claims}, notes, .is_alone = true});
    tw_scope_leave(before);
    for (size_t i = 0; note && i < notes->count; i++)
        note(context, notes->lines[i]);
    tw_claims_free(&claims);
    free(notes);
    return status;
}
