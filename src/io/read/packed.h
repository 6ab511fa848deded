/* Time steps of interleaved inputs, whose numbers may be narrower than a byte. */
#ifndef TW_IO_READ_PACKED_H
#define TW_IO_READ_PACKED_H

#include "io/read/recording.h"
#include "unpack/expand.h"
#include "unpack/separate.h"

/* A step has at most TW_MOST_PACKED_INPUTS samples, so that it fits the room when expanded. */
enum { TW_PACKED_ROOM_BYTES = 128 << 10, TW_MOST_PACKED_INPUTS = 16384 };

typedef struct tw_packed {
    tw_bit_coding coding;
    tw_expand_fn *expand;   /* NULL where each number has whole bytes. */
    tw_convert_fn *convert; /* NULL where the numbers need no other conversion. */
    tw_separate_fn *separate;
    size_t step_numbers, step_bits;
    size_t sample_bytes, step_bytes; /* When expanded. */
    size_t piece_steps;              /* The most to view at once. */
} tw_packed;

tw_packed tw_packed_layout(tw_isa isa, const tw_dtype *dtype, tw_bit_coding coding, size_t inputs);

/* Steps from `first` on, as the dtype's type: where they are, or else expanded into `room`. */
const char *tw_packed_view(const tw_packed *packed, const char *bytes, size_t first, size_t count,
                           char *room);

/* Some steps of one stream's planes. */
typedef struct tw_plane_part {
    const twite_planes *planes;
    size_t stream;
    size_t done, count; /* The steps before it, and its own. */
    size_t first_input; /* The place of the stream's first coarse channel in a packed step. */
} tw_plane_part;

/* Fills the part from the steps that start at `first`. */
void tw_packed_unpack(const tw_packed *packed, const char *bytes, size_t first,
                      const tw_plane_part *part);

#endif
