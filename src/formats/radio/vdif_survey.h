/* What a VDIF file's frames say together: its threads, rate, start and length. */
#ifndef TW_FORMATS_RADIO_VDIF_SURVEY_H
#define TW_FORMATS_RADIO_VDIF_SURVEY_H

#include "formats/radio/vdif_frame.h"

/* The file's state has its layout, and the buffer starts with the file. `model` is the offset of a
 * valid header in it. It selects the streams, and completes the recording. */
twite_status tw_vdif_survey(tw_radio_file *file, size_t model);

#endif
