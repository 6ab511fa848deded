/* Finds narrow lines in a mean spectrum. */
#ifndef TW_APP_LOOK_TONES_H
#define TW_APP_LOOK_TONES_H

#include "app/look/overview.h"
#include "twite/io.h"

enum { TW_MOST_TONES = 100 };

typedef struct tw_tone {
    size_t channel;
    double frequency, power;
    double decibels; /* Above the median of the channels around it. */
} tw_tone;

/* Lists up to `most` peaks of the products' sum that noise would not make, strongest first, and
 * returns their number. */
size_t tw_find_tones(const tw_overview *overview, const twite_result *result, tw_tone *tones,
                     size_t most);

#endif
