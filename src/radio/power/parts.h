/* For spectrometers that share one input. They have the same options and instruction set, and so
 * the same units. Each makes some of them, and one combines them all. */
#ifndef TW_RADIO_POWER_PARTS_H
#define TW_RADIO_POWER_PARTS_H

#include "radio/power/layout.h"

const tw_layout *tw_spectrometer_layout(const twite_spectrometer *self);

/* Of a packed unit: a multiple of a cache line. */
size_t tw_spectrometer_unit_bytes(const twite_spectrometer *self);

/* Follows a flush. The next step that is added is the first of this unit. Unless `packed` is NULL,
 * whole units then go there, one after another, and not to the sink. It starts on a cache line. */
void tw_spectrometer_jump(twite_spectrometer *self, uint64_t unit, char *packed);

/* Follows a flush, and takes another's packed units as its own next ones. It spoils them. */
twite_status tw_spectrometer_adopt(twite_spectrometer *self, char *packed, size_t count);

#endif
