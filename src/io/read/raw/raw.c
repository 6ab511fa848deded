/* Samples with no header: the flags and the file's name say everything. */
#include "core/error.h"
#include "io/read/file_names.h"
#include "io/read/interleaved.h"

static twite_status open_file(tw_radio_file *file) {
    tw_read_file_name(file);
    if (!file->recording.origins.dtype)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has no header of a known format; for raw samples give `dtype` "
                       "(as cu8, ci16_le or rf32_le) and `rate`",
                       file->input.name);
    tw_recording_complete(&file->recording);
    return tw_interleaved_open(file, (tw_interleaved){&(tw_step_run){0}, 1, .end = TW_END_OF_FILE});
}

const tw_radio_format tw_raw_format = {.name = "raw",
                                       .extensions = (const char *const[]){"raw", NULL},
                                       .open = open_file,
                                       .next = tw_interleaved_next,
                                       .fetch = tw_interleaved_fetch,
                                       .gapless = true};
