/* Zeros that a recorder wrote in place of the samples that it lost.
 *
 * A dropout is TW_DROPOUT_BYTES or more of time steps that are zero in every input. Noise has no
 * such thing, but silence and made-up signals do, so it is looked for only in recordings of noise.
 */
#ifndef TW_FORMATS_RADIO_DROPOUTS_H
#define TW_FORMATS_RADIO_DROPOUTS_H

#include "formats/radio/radio_file.h"

/* Less than any recorder's packet. */
enum { TW_DROPOUT_BYTES = 1024 };

/* Whether zeros are rare in the first TW_DROPOUT_BYTES of these samples. */
bool tw_is_like_noise(const tw_dtype *dtype, const char *samples, size_t bytes);

/* The same of a seekable file, by its start or by a few places from `offset` on. */
twite_status tw_file_is_like_noise(const tw_radio_file *file, uint64_t offset, bool *is_noise);

/* False if these whole time steps hold no part of a dropout. It reads very few of them. */
bool tw_may_have_dropout(const char *steps, size_t bytes, size_t step_bytes);

/* What can be fetched now, without regard to dropouts. */
typedef struct tw_fetchable {
    const tw_radio_file *file;
    twite_status (*fetch)(const tw_radio_file *file, const twite_planes *planes);
    uint64_t first, end;
} tw_fetchable;

/* Reports the dropouts in planes that have been fetched, and have all coarse channels, as lost. */
twite_status tw_lose_dropouts(const tw_fetchable *around, const twite_planes *planes);

#endif
