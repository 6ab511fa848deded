/* From the captures of a SigMF recording to its runs of samples, its retunes and its start. */
#ifndef TW_IO_READ_SIGMF_CAPTURES_H
#define TW_IO_READ_SIGMF_CAPTURES_H

#include "io/read/interleaved.h"
#include "io/read/sigmf/meta.h"

/* The file's recording has been described. Its dataset lies from `offset` to `layout->end`. */
twite_status tw_sigmf_read_captures(const tw_sigmf_meta *meta, tw_radio_file *file, uint64_t offset,
                                    tw_interleaved *layout);

#endif
