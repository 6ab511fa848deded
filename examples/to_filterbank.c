/* Writes the spectra of any recording to a file, and reads that back:
 *
 *   cc to_filterbank.c $(pkg-config --cflags --libs twite-io) -o to_filterbank
 *   ./to_filterbank obs.vdif obs.fil freq 1.4G
 *
 * What follows the two names are settings and their values.
 */
#include <stdio.h>
#include <twite/io.h>

static twite_status write_spectra(twite_recording *recording, const char *path) {
    twite_output_options output = {
        .size = sizeof output, .channels = 1024, .taps = 4, .tsamp = 1e-3, .output = path};
    twite_run *run = NULL;
    twite_status status = twite_run_create(recording, NULL, &run);
    if (status == TWITE_OK)
        status = twite_run_add(run, &output);
    if (status == TWITE_OK)
        status = twite_run_execute(run);
    twite_run_destroy(run);
    for (size_t i = 0; twite_recording_note(recording, i); i++)
        fprintf(stderr, "%s\n", twite_recording_note(recording, i));
    return status;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: to_filterbank INPUT OUTPUT [SETTING VALUE]...\n", stderr);
        return 2;
    }
    const char *const *words = (const char *const *)argv;
    twite_recording_options options = {.size = sizeof options, .settings = words + 3};
    twite_recording *recording = NULL;
    twite_spectra *spectra = NULL;
    twite_status status = twite_recording_open(words + 1, 1, &options, &recording);
    if (status == TWITE_OK)
        status = write_spectra(recording, words[2]);
    if (status == TWITE_OK)
        status = twite_spectra_open(words[2], &spectra);
    const twite_axes *axes = twite_spectra_axes(spectra);
    if (axes)
        printf("%llu spectra from %.3f MHz\n", (unsigned long long)axes->expected_spectra,
               axes->frequency_start / 1e6);
    else
        fprintf(stderr, "%s\n", twite_error_message());
    twite_spectra_close(spectra);
    twite_recording_close(recording);
    return status != TWITE_OK;
}
