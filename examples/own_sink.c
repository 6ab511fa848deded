/* A sink of one's own: it prints the time and the frequency of the strongest channel of each
 * spectrum.
 *
 *   twite synth -o obs.dada --samples 32Mi --tone 125M:2 && ./own_sink obs.dada
 */
#include <stdio.h>
#include <twite/io.h>

static twite_status begin(void *context, const twite_axes *axes) {
    *(const twite_axes **)context = axes;
    return TWITE_OK;
}

static twite_status print_peaks(void *context, const twite_block *block) {
    const twite_axes *axes = *(const twite_axes **)context;
    for (size_t i = 0; i < block->spectra; i++) {
        const float *powers = (const float *)block->values + i * axes->channels;
        size_t peak = 0;
        for (size_t channel = 1; channel < axes->channels; channel++)
            peak = powers[channel] > powers[peak] ? channel : peak;
        if (powers[peak] >= 0) /* A spectrum that was lost is NaN. */
            printf("%.4f s: %.3f MHz\n", (double)(block->index + i) * axes->time_step,
                   (axes->frequency_start + (double)peak * axes->frequency_step) / 1e6);
    }
    return TWITE_OK;
}

int main(int argc, char **argv) {
    const twite_axes *axes = NULL;
    twite_sink sink = {.size = sizeof sink, .context = &axes, .begin = begin, .write = print_peaks};
    const twite_sink *sinks[] = {&sink};
    twite_output_options output = {.size = sizeof output,
                                   .channels = 4096,
                                   .integrate = 2048,
                                   .sinks = sinks,
                                   .sink_count = 1};
    twite_recording *recording = NULL;
    twite_run *run = NULL;
    twite_status status =
        twite_recording_open((const char *const *)argv + 1, (size_t)argc - 1, NULL, &recording);
    if (status == TWITE_OK)
        status = twite_run_create(recording, NULL, &run);
    if (status == TWITE_OK)
        status = twite_run_add(run, &output);
    if (status == TWITE_OK)
        status = twite_run_execute(run);
    if (status != TWITE_OK)
        fprintf(stderr, "%s\n", twite_error_message());
    twite_run_destroy(run);
    twite_recording_close(recording);
    return status != TWITE_OK;
}
