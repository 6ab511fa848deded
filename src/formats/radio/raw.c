/* Samples with no header: the flags say everything. */
#include "core/error.h"
#include "formats/radio/reader.h"

static twite_status read_header(tw_reader *reader) {
    if (!reader->recording.origins.dtype)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has no PSRDADA header; for raw samples give --dtype (" TW_DTYPE_NAMES
                       ") and --rate",
                       reader->file.name);
    tw_recording_complete(&reader->recording);
    return TWITE_OK;
}

const tw_radio_format tw_raw_format = {"raw", NULL, read_header};
