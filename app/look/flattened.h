/* A digest with its bandpass divided out, so that weak signals show. */
#ifndef TW_APP_LOOK_FLATTENED_H
#define TW_APP_LOOK_FLATTENED_H

#include "app/look/digest.h"

typedef struct tw_flattened {
    /* The values are no plain powers, as calibrated ones, so the mean spectrum is left as it is. */
    bool has_no_bandpass;
    /* For each column, the mean spectrum in percent above the bandpass. Where one of its channels
     * stands out, that is taken. */
    double excess[TW_WATERFALL_COLUMNS];
    bool is_clipped; /* What would dwarf a weak line has been cut short. */
    double *sigmas;  /* For each cell, in standard deviations of the noise. */
} tw_flattened;

/* Cuts short what is far out, and narrower than a hundredth of up to 1024 values. It cuts wider
 * dips too, unless it `keeps_dips`. Returns whether it has cut any. */
bool tw_clip_spikes(double *values, size_t count, bool keeps_dips);

/* It lives in the digest's arena. */
twite_status tw_flatten(tw_digest *digest, bool is_calibrated, tw_flattened *flat);

#endif
