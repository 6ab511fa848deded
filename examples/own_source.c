/* A source of one's own: a made-up receiver that sends packets of a tone, and loses one in fifty.
 * Its spectra go to a file, in which the lost packets keep their place in time:
 *
 *   ./own_source tone.fil
 */
#include <stdio.h>
#include <twite/io.h>

enum { PACKET_STEPS = 8192, PACKETS = 1000, LOST_EVERY = 50 };

/* A real receiver would wait here for its next packet, and say TWITE_STRETCH_WAIT if none came. */
static twite_status next(void *context, uint64_t first, uint64_t most, twite_stretch *stretch) {
    (void)context;
    uint64_t packet = first / PACKET_STEPS;
    uint64_t rest = PACKET_STEPS - first % PACKET_STEPS;
    stretch->count = rest < most ? rest : most;
    stretch->kind = packet == PACKETS                       ? TWITE_STRETCH_END
                    : packet % LOST_EVERY == LOST_EVERY - 1 ? TWITE_STRETCH_GAP
                                                            : TWITE_STRETCH_SAMPLES;
    return TWITE_OK;
}

/* The tone is at a quarter of the sample rate. */
static twite_status fetch(void *context, const twite_planes *planes) {
    (void)context;
    static const int8_t period[] = {100, 0, -100, 0};
    int8_t *samples = (int8_t *)planes->samples;
    for (size_t i = 0; i < planes->count; i++)
        samples[i] = period[(planes->first + i) % 4];
    return TWITE_OK;
}

int main(int argc, char **argv) {
    twite_source source = {.size = sizeof source,
                           .name = "receiver",
                           .sample_type = TWITE_SAMPLE_I8,
                           .next = next,
                           .fetch = fetch};
    const char *settings[] = {"rate", "8.192M", "freq", "1420M", "start", "2024-03-01T12:00:00",
                              NULL};
    twite_recording_options options = {.size = sizeof options, .settings = settings};
    twite_output_options output = {.size = sizeof output,
                                   .channels = 512,
                                   .tsamp = 0.01,
                                   .output = argc > 1 ? argv[1] : "tone.fil"};
    twite_recording *recording = NULL;
    twite_run *run = NULL;
    twite_status status = twite_recording_from_source(&source, &options, &recording);
    if (status == TWITE_OK)
        status = twite_run_create(recording, NULL, &run);
    if (status == TWITE_OK)
        status = twite_run_add(run, &output);
    if (status == TWITE_OK)
        status = twite_run_execute(run);
    const twite_result *result = twite_run_result(run, 0);
    if (status == TWITE_OK)
        printf("%llu spectra, %llu samples lost\n", (unsigned long long)result->spectra,
               (unsigned long long)result->lost_samples);
    else
        fprintf(stderr, "%s\n", twite_error_message());
    twite_run_destroy(run);
    twite_recording_close(recording);
    return status != TWITE_OK;
}
