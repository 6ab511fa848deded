/* A stretch of a seekable file, mapped into memory for the length of one call. */
#ifndef TW_APP_RADIO_MAPPED_WINDOW_H
#define TW_APP_RADIO_MAPPED_WINDOW_H

#include "io/file/input_file.h"

/* If the file shrinks or cannot be read, this is abandoned at the access that fails. So it must
 * hold no lock and own no memory while it reads `data`, and no other thread may read that. */
typedef twite_status tw_window_user(void *context, const char *data);

/* Faults the bytes in, and calls `use` with them. A file that cannot be mapped is no error: `use`
 * is then not called. */
twite_status tw_with_mapped_window(const tw_input_file *file, uint64_t offset, size_t bytes,
                                   tw_window_user *use, void *context);

#endif
