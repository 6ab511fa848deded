/* Finds narrow lines in a mean spectrum. */
#ifndef TW_APP_RADIO_TONES_H
#define TW_APP_RADIO_TONES_H

#include "app/radio/overview.h"

enum { TW_MOST_TONES = 100 };

typedef struct tw_tone {
    size_t channel;
    double power;
    double floor; /* The median of the channels around it. */
} tw_tone;

/* Lists up to `most` peaks of the products' sum that noise would not make in a mean of `frames`
 * frames, strongest first, and returns their number. */
size_t tw_find_tones(const tw_overview *overview, uint64_t frames, tw_tone *tones, size_t most);

#endif
