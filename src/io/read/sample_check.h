/* Notices samples that plainly are not of their stated type. True samples always pass, be they
 * clipped, constant or uniform, so a doubtful case does too. */
#ifndef TW_IO_READ_SAMPLE_CHECK_H
#define TW_IO_READ_SAMPLE_CHECK_H

#include "io/read/radio_file.h"

/* More bytes tell no more. */
enum { TW_CHECKED_BYTES = 64 << 10 };

/* Integers as a file has them. */
typedef struct tw_numbers {
    const char *bytes;
    size_t count; /* Of bytes. */
    size_t bits;
    bool is_offset; /* Unsigned, with their zero in the middle. */
    bool is_big_endian;
} tw_numbers;

/* Points `numbers` at up to TW_CHECKED_BYTES between two offsets, which `room` can hold. It passes
 * over a silent start. */
twite_status tw_view_telling_bytes(const tw_input_file *input, uint64_t offset, uint64_t end,
                                   char *room, tw_numbers *numbers);

/* Whether they plainly have their zero half their range away. */
bool tw_have_other_sign(tw_numbers numbers);

/* These make the file unsupported, unless the user trusts its type. The first looks only at the
 * sign, which `mend` says how to change. The second is for a format that takes --dtype, and its
 * bytes start with a time step. */
void tw_check_sign(tw_radio_file *file, tw_numbers numbers, const char *mend);
void tw_check_dtype(tw_radio_file *file, const char *bytes, size_t count);

#endif
