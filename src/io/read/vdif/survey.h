/* Learns the threads, the rate, the start and the length of a VDIF file from some of its headers.
 */
#ifndef TW_IO_READ_VDIF_SURVEY_H
#define TW_IO_READ_VDIF_SURVEY_H

#include "io/read/vdif/file.h"

/* It follows the reading of the packets' layout, and completes the recording. */
twite_status tw_vdif_survey(tw_radio_file *file);

#endif
