/* From the captures of a SigMF recording to its runs of samples, its retunes and its start. */
#ifndef TW_FORMATS_RADIO_SIGMF_CAPTURES_H
#define TW_FORMATS_RADIO_SIGMF_CAPTURES_H

#include "formats/radio/interleaved.h"
#include "formats/radio/sigmf_meta.h"

/* The file's recording has been described. Its dataset lies from `offset` to `layout->end`. */
twite_status tw_sigmf_read_captures(const tw_sigmf_meta *meta, tw_radio_file *file, uint64_t offset,
                                    tw_interleaved *layout);

#endif
