/* Zeros that a recorder wrote in place of the samples that it lost.
 *
 * A dropout is a run of zeros that noise would never give: in one input, or in all coarse channels
 * of a stream. Silence, dead channels and made-up signals have such runs too, so they are looked
 * for only in the inputs that have shown noise.
 */
#ifndef TW_IO_READ_DROPOUTS_H
#define TW_IO_READ_DROPOUTS_H

#include "io/read/radio_file.h"

/* The least of a dropout. Noise never has so many zeros in a row. No recorder's packet has fewer
 * bytes, so a long plane needs few probes. */
enum { TW_DROPOUT_NUMBERS = 64, TW_DROPOUT_BYTES = 1024 };

/* All zeros is a recording without dropouts. */
typedef struct tw_dropouts {
    size_t streams, channels; /* Of the planes. */
    size_t sample_bytes, sample_numbers;
    size_t least_steps; /* Of a dropout in one input. */
    struct tw_noise_evidence *inputs;
    size_t *noisy_channels; /* For each stream. */
    size_t noisy_inputs;
    bool parts_streams; /* One stream was seen to drop out while another went on. */
    char *room;         /* For the samples that are looked at. */
} tw_dropouts;

/* Leaves it all zeros unless the file's recorders write zeros. */
twite_status tw_dropouts_init(tw_dropouts *self, tw_arena *arena, const tw_radio_file *file);

/* Looks for noise at a few places of a seekable file, which cannot be read afterwards. */
twite_status tw_dropouts_survey(tw_dropouts *self, tw_radio_file *file);

/* Looks for noise at both ends of a pipe's latest stretch. */
twite_status tw_dropouts_watch(tw_dropouts *self, const tw_radio_file *file,
                               const tw_stretch *stretch);

/* False if these time steps, which have all inputs, hold no part of a dropout. It reads very few of
 * them, or says true where that would not do. */
bool tw_dropouts_may_be_in(const tw_dropouts *self, const char *steps, size_t count);

/* Reports as lost the dropouts in planes that were fetched from the file's latest stretch. */
twite_status tw_dropouts_report(const tw_dropouts *self, const tw_radio_file *file,
                                const tw_stretch *stretch, const twite_planes *planes);

#endif
