/* What SDR programs say of a recording in its file's name. */
#ifndef TW_FORMATS_RADIO_FILE_NAMES_H
#define TW_FORMATS_RADIO_FILE_NAMES_H

#include "formats/radio/radio_file.h"

bool tw_name_has_tuning(const char *path);

/* Fills in the type, the frequency, the rate and the start, where the name has them and nothing
 * else has. */
void tw_read_file_name(tw_radio_file *file);

#endif
