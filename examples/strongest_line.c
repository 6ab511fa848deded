/* Reads real 8-bit samples at 1 GS/s, and prints the strongest line of every 34 ms:
 *
 *   twite synth -o - --output-format raw --samples 64Mi --tone 125M:2 | ./strongest_line
 */
#include <stdio.h>
#include <twite/spectrometer.h>

static int print_line(void *context, const twite_spectrum *spectrum) {
    const double *rate = context;
    size_t peak = 1;
    for (size_t i = 1; i < spectrum->channels; i++)
        peak = spectrum->values[i] > spectrum->values[peak] ? i : peak;
    printf("%.3f MHz\n", *rate / 2e6 * (double)peak / (double)spectrum->channels);
    return 0;
}

int main(void) {
    double rate = 1e9;
    twite_spectrometer_options options = {.size = sizeof options,
                                          .channels = 262144,
                                          .integrate = 64,
                                          .sink = print_line,
                                          .sink_context = &rate};
    twite_spectrometer *spectrometer = NULL;
    twite_status status = twite_spectrometer_create(&options, &spectrometer);

    static int8_t samples[1 << 20];
    for (size_t count; status == TWITE_OK && (count = fread(samples, 1, sizeof samples, stdin));)
        status = twite_spectrometer_push(spectrometer, samples, count);
    if (status == TWITE_OK)
        status = twite_spectrometer_finish(spectrometer);
    if (status != TWITE_OK)
        fprintf(stderr, "%s\n", twite_error_message());
    twite_spectrometer_destroy(spectrometer);
    return status != TWITE_OK || ferror(stdin);
}
