/* What SDR programs say of a recording in its file's name. */
#ifndef TW_IO_READ_FILE_NAMES_H
#define TW_IO_READ_FILE_NAMES_H

#include "io/read/radio_file.h"

/* Whether it is of demodulated audio, whose two channels are then no I and Q. */
bool tw_name_says_audio(const char *path);

/* Whether the name has a tuning or a time that the earlier name has not. */
bool tw_name_has_other_tuning(const char *path, const char *earlier);

/* The name of the type, or NULL. */
const char *tw_dtype_of_extension(const char *path);

/* Fills in the type, the frequency, the rate and the start, where the name has them and nothing
 * else has. */
void tw_read_file_name(tw_radio_file *file);

#endif
