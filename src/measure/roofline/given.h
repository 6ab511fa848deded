/* A roofline from trials that its caller has timed elsewhere, as on a device. */
#ifndef TW_MEASURE_ROOFLINE_GIVEN_H
#define TW_MEASURE_ROOFLINE_GIVEN_H

#include "twite/roofline.h"

/* The trials, of which there are no more than 256, are all of TWITE_LEVEL_DRAM. The roofline has no
 * threads and no instruction set, and cannot be sustained. */
twite_status tw_roofline_from_trials(const twite_roofline_trial *trials, size_t count,
                                     twite_roofline **created);

#endif
