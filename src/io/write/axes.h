/* The names on the axes of spectra. */
#ifndef TW_IO_WRITE_AXES_H
#define TW_IO_WRITE_AXES_H

#include <stdbool.h>

#include <string.h>

#include "twite/io.h"

/* From TWITE_WINDOW_RECT on, and by twite_products. Each ends with NULL. */
extern const char *const tw_window_names[], *const tw_products_names[];

/* One or two streams are PP and QQ, and more are named by their ids. */
void tw_name_stream(const uint16_t *ids, size_t count, size_t index, char name[8]);

/* Turns axes that have a product for each stream into those of these products. */
void tw_name_products(twite_axes *axes, twite_products products);

/* Some channels in a row. */
typedef struct tw_channel_range {
    size_t first, count;
} tw_channel_range;

static inline bool tw_has_band(const double band[2]) {
    return band[0] != 0 || band[1] != 0;
}

/* Finds the channels whose centres lie in the band, which may be zeros for all. It fails if there
 * is none. `name` is for the message. */
twite_status tw_find_band(const twite_axes *axes, const double band[2], const char *name,
                          tw_channel_range *range);

/* Makes the axes those of these channels alone. */
void tw_narrow_axes(twite_axes *axes, tw_channel_range range);

/* In one spectrum. A complex value is two. */
static inline size_t tw_axes_numbers(const twite_axes *axes) {
    return axes->products * axes->channels *
           (axes->kind == TWITE_VOLTAGES   ? 2
            : axes->kind == TWITE_PROFILES ? axes->bins
                                           : 1);
}

/* The unit of a file's integers when it has no scales to turn them into powers. */
#define TW_COUNTS "counts"

static inline bool tw_is_in_counts(const twite_axes *axes) {
    return axes->unit && strcmp(axes->unit, TW_COUNTS) == 0;
}

static inline bool tw_is_calibrated(const twite_axes *axes) {
    return axes->unit && !tw_is_in_counts(axes);
}

#endif
